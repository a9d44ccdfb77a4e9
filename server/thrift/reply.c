/* Writes results, and sends long ones in pieces. */
#include "server/thrift/dispatch.h"
#include "server/thrift/outbox.h"
#include "server/thrift/thrift.h"

static void reply_begin(Call *call, WireType type)
{
    bool wrapped = call->operation->flags & GIVES_RESPONSE;
    if (wrapped) {
        wire_put_field(call->out, WIRE_STRUCT, 0);
        call->open_structs++;
    }
    wire_put_field(call->out, type, wrapped ? 1 : 0);
}

size_t reply_begin_list(Call *call, WireType item_type)
{
    reply_begin(call, WIRE_LIST);
    wire_put_byte(call->out, item_type);
    wire_put_u32(call->out, 0);
    return call->out->size - 4;
}

bool reply(Call *call, const Shape *shape, const void *value)
{
    reply_begin(call, wire_type_of(shape));
    wire_encode(call->out, shape, value, WIRE_CLIENT);
    return true;
}

bool reply_field(Call *call, int id, const Shape *shape, const void *value)
{
    wire_put_field(call->out, wire_type_of(shape), id);
    wire_encode(call->out, shape, value, WIRE_CLIENT);
    return true;
}

typedef struct {
    const char *id;
    bool finished;
} Progress;

static const Shape progress_shape =
    STRUCT_SHAPE(Progress,
    FIELD(Progress, 1, id, &string_shape),
    FIELD(Progress, 3, finished, &bool_shape));

bool reply_finished(Call *call)
{
    return reply(call, &progress_shape, &(Progress){call->operation->name, true});
}

bool reply_fits(Call *call)
{
    if (call->out->size > THRIFT_LARGEST_WHOLE_REPLY)
        return fail(call->error, ERROR_TOO_LARGE, "the reply would pass the limit of %d MB: ask for less%s",
                    THRIFT_LARGEST_WHOLE_REPLY >> 20,
                    call->peer->outbox ? "" : ", or get partitions through a plain connection");
    /* This is called for each row, and the count takes a lock. */
    return !call->peer->guest || guest_hold(call->peer->guest, IN_MEMORY, call->out->size >> 20 << 20, call->error);
}

bool reply_flush(Call *call)
{
    if (!call->peer->outbox)
        return reply_fits(call);
    call->has_sent = true;
    Bytes written = buffer_bytes(call->out);
    call->out->size = 0;
    return outbox_put(call->peer->outbox, call->context, written);
}
