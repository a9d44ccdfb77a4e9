/* Members of Jansson's objects. Each function gives NULL or 0 if the object or the member is missing. */
#pragma once

#include <jansson.h>
#include <stdint.h>

static inline const char *member_text(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

static inline int64_t member_number(const json_t *object, const char *name)
{
    const json_t *number = json_object_get(object, name);
    return json_is_integer(number) ? json_integer_value(number) : (int64_t)json_number_value(number);
}
