/* Sends replies, through a file where a slow client would otherwise hold a snapshot. */
#include "server/thrift/outbox.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { MOST_STREAMS = 128, SPOOL_STEP = 128 << 10, DISK_KEPT_FREE = 256 << 20 };

static bool must_let_go(const Outbox *outbox, const Context *context)
{
    return context && (outbox->is_one_too_many || catalog_wants_read_to_end(context));
}

/* Takes what it sends off `bytes`. With a context, it leaves off when that snapshot must end. */
static bool send_bytes(Outbox *outbox, const Context *context, Bytes *bytes)
{
    int64_t most_looks = outbox->guest->crowd->limits.stall_seconds * 1000 / OUTBOX_LOOK_MILLISECONDS;
    for (int64_t looks = 0; bytes->size > 0 && !must_let_go(outbox, context);) {
        ssize_t sent = transport_send(outbox->transport, *bytes);
        looks = sent < 0 ? looks + 1 : 0;
        if (sent < 0 && (errno != EAGAIN || looks >= most_looks))
            return false;
        if (sent > 0)
            *bytes = (Bytes){bytes->data + sent, bytes->size - (size_t)sent};
    }
    return true;
}

static bool write_spool(Outbox *outbox, const char *folder, Bytes bytes, Error *error)
{
    if (!guest_hold(outbox->guest, ON_DISK, outbox->spooled += bytes.size, error))
        return false;
    struct statvfs disk;
    if (statvfs(folder, &disk) == 0 && disk.f_bavail * disk.f_frsize < DISK_KEPT_FREE)
        return fail(error, ERROR_IO, "the disk of '%s' is too full to hold a reply for a slow client", folder);
    if (!outbox->spool) {
        g_autofree char *name = g_build_filename(folder, "reply-XXXXXX", NULL);
        int file = mkostemp(name, O_CLOEXEC);
        outbox->spool = file >= 0 && unlink(name) == 0 ? fdopen(file, "w+") : NULL;
    }
    return (outbox->spool && fwrite(bytes.data, bytes.size, 1, outbox->spool) == 1) ||
           fail(error, ERROR_IO, "cannot hold a reply for a slow client in '%s': %s", folder, g_strerror(errno));
}

bool outbox_put(Outbox *outbox, Context *context, Bytes piece)
{
    if (!outbox->is_streaming)
        outbox->is_one_too_many = ++outbox->guest->crowd->streams > MOST_STREAMS;
    outbox->is_streaming = true;
    if (!outbox->spool && !send_bytes(outbox, context, &piece))
        return fail(context->error, ERROR_REFUSED, "the client stopped reading");
    return piece.size == 0 || write_spool(outbox, catalog_data_folder(context->catalog), piece, context->error);
}

static void end_stream(Outbox *outbox)
{
    if (outbox->is_streaming)
        outbox->guest->crowd->streams--;
    outbox->is_streaming = false;
}

static bool send_spool(Outbox *outbox)
{
    char step[SPOOL_STEP];
    bool ok = fseek(outbox->spool, 0, SEEK_SET) == 0;
    for (size_t size; ok && (size = fread(step, 1, SPOOL_STEP, outbox->spool)) > 0;)
        ok = send_bytes(outbox, NULL, &(Bytes){step, size});
    ok = ok && !ferror(outbox->spool);
    outbox_abandon(outbox);
    return ok;
}

bool outbox_finish(Outbox *outbox, Bytes rest)
{
    end_stream(outbox);
    return (!outbox->spool || send_spool(outbox)) && send_bytes(outbox, NULL, &rest);
}

void outbox_abandon(Outbox *outbox)
{
    end_stream(outbox);
    if (outbox->spool)
        fclose(g_steal_pointer(&outbox->spool));
    outbox->spooled = 0;
    guest_let_go(outbox->guest, ON_DISK);
}
