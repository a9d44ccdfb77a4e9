/* Writes Prometheus's text format. */
#include "base/metrics.h"

#include <glib.h>
#include <math.h>

void metric_begin(Buffer *out, const char *name, const char *type, const char *help)
{
    g_autofree char *lines = g_strconcat("# HELP ", name, " ", help, "\n# TYPE ", name, " ", type, "\n", NULL);
    buffer_append_text(out, lines);
}

static void append_label(Buffer *out, const char *name, const char *value)
{
    buffer_append_text(out, name);
    buffer_append_text(out, "=\"");
    for (const char *at = value; *at; at++) {
        size_t plain = strcspn(at, "\"\\\n");
        buffer_append(out, at, plain);
        if (!*(at += plain))
            break;
        buffer_append(out, (char[]){'\\', (char)(*at == '\n' ? 'n' : *at)}, 2);
    }
    buffer_append_text(out, "\"");
}

void metric_sample(Buffer *out, const char *name, const char *const *labels, double value)
{
    buffer_append_text(out, name);
    for (const char *const *label = labels; label && *label; label += 2) {
        buffer_append_text(out, label == labels ? "{" : ",");
        append_label(out, label[0], label[1]);
    }
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    buffer_append_text(out, labels ? "} " : " ");
    if (fabs(value) < 1e15 && value == trunc(value))
        buffer_append_number(out, (int64_t)value);
    else
        buffer_append_text(out, g_ascii_formatd(number, sizeof number, "%.15g", value));
    buffer_append_text(out, "\n");
}

void metric_gauge(Buffer *out, const char *name, const char *help, double value)
{
    metric_begin(out, name, "gauge", help);
    metric_sample(out, name, NULL, value);
}
