/* In place of libFuzzer: gives a target each file that is named. */
#include "tests/fuzz/fuzz.h"

#include <glib.h>
#include <stdio.h>

int main(int count, char **arguments)
{
    for (int i = 1; i < count; i++) {
        g_autofree char *text = NULL;
        size_t size;
        printf("%s\n", arguments[i]);
        if (fflush(stdout) != 0 || !g_file_get_contents(arguments[i], &text, &size, NULL))
            return 1;
        g_autofree uint8_t *exact = g_memdup2(text, MAX(size, 1)); /* so that the sanitizer sees a read past the end */
        LLVMFuzzerTestOneInput(exact, size);
    }
    return 0;
}
