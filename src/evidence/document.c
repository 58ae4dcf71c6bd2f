#include "evidence/document.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>

#include "device/cpu_identity.h"
#include "evidence/format.h"
#include "measure/host.h"
#include "support/error.h"
#include "support/json.h"
#include "support/size_signal.h"
#include "support/text.h"

#ifdef __clang__
#define COMPILER __VERSION__
#else
#define COMPILER "gcc " __VERSION__
#endif

static json_t *environment_json(void)
{
    struct utsname system = {0};
    uname(&system);
    text_make_printable(system.release);
    char written[32] = "", governor[MAX_GOVERNOR];
    time_t now = time(NULL);
    struct tm parts;
    if (gmtime_r(&now, &parts))
        strftime(written, sizeof written, "%Y-%m-%dT%H:%M:%SZ", &parts);
    host_governor("", sched_getcpu(), governor);
    double load = host_load("");
    return json_pack("{ss ss so ss ss ss ss? so}", "written", written, "cpu", cpu_identity(),
                     "cpus", exact_json(host_cpus()), "kernel", system.release, "machine",
                     system.machine, "compiler", COMPILER, "governor", *governor ? governor : NULL,
                     "load", load < 0 ? json_null() : exact_json(load));
}

static void put(evidence_document *document, const char *text, size_t length)
{
    if (document->error)
        return;
    sigset_t usual = size_signal_block();
    errno = 0;
    if (fwrite(text, 1, length, document->stream) != length)
        document->error = errno ? errno : ENOMEM;
    size_signal_restore(&usual, document->error);
}

static void close_stream(evidence_document *document)
{
    sigset_t usual = size_signal_block();
    int error = fclose(document->stream) == 0 ? 0 : errno;
    size_signal_restore(&usual, error);
    document->error = document->error ? document->error : error;
}

static void put_text(evidence_document *document, const char *text)
{
    put(document, text, strlen(text));
}

/* Takes an object, and writes what lies between its braces. */
static void put_fields(evidence_document *document, json_t *object)
{
    char *line = object ? print_json_line(object) : NULL;
    if (line)
        put(document, line + 1, strlen(line) - strlen("{}\n"));
    else if (!document->error)
        document->error = ENOMEM;
    free(line);
    json_decref(object);
}

evidence_document document_start(FILE *stream, const char *name)
{
    evidence_document document = {stream, name, 0, stream ? 0 : errno};
    put_text(&document, "{");
    put_fields(&document, json_pack("{si ss so}", "kpick_evidence", EVIDENCE_FORMAT, "version",
                                    kpick_version(), "environment", environment_json()));
    put_text(&document, ",\n\"decisions\":[");
    return document;
}

void document_add_line(evidence_document *document, const char *line)
{
    put_text(document, document->decisions++ ? ",\n" : "\n");
    if (line)
        put(document, line, strcspn(line, "\n"));
    else if (!document->error)
        document->error = ENOMEM;
}

void document_add(evidence_document *document, json_t *decision)
{
    char *line = decision ? print_json_line(decision) : NULL;
    document_add_line(document, line);
    free(line);
    json_decref(decision);
}

kpick_status document_finish(evidence_document *document, json_t *fields)
{
    put_text(document, json_object_size(fields) ? "\n],\n" : "\n]");
    put_fields(document, fields);
    put_text(document, "}\n");
    if (document->stream)
        close_stream(document);
    if (document->error == ENOMEM)
        return error_no_memory("writing the evidence");
    return document->error ? error_set(KPICK_ERROR_INVALID, "cannot write %.900s: %s",
                                       document->name, strerror(document->error))
                           : KPICK_OK;
}
