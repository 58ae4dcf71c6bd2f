#include "cli/base/worker.h"

#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <utlist.h>

static worker *workers;
static FILE *to_parent;
static int print_to = STDERR_FILENO;

void worker_step(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(own_state->step, sizeof own_state->step, format, values);
    va_end(values);
    *own_state->impl = '\0';
}

void worker_send(json_t *message)
{
    if (to_parent && (json_dumpf(message, to_parent, JSON_COMPACT) != 0 ||
                      fputc('\n', to_parent) == EOF || fflush(to_parent) != 0))
        give_up(EXIT_FAILED, "cannot pass on a result: %s", strerror(errno));
    json_decref(message);
}

bool worker_receive(size_t *number)
{
    fflush(stdout);
    own_state->beats++;
    worker_send(json_array());
    return TEMP_FAILURE_RETRY(recv(fileno(to_parent), number, sizeof *number, MSG_WAITALL)) ==
           sizeof *number;
}

void *allocate_shared(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        give_up(EXIT_FAILED, "there is not enough memory to start a worker");
    return memory;
}

typedef struct {
    void (*job)(void *data);
    worker_state *state;
} brief;

static void do_job(int channel, void *user)
{
    const brief *given = user;
    interruption_deliver();
    own_state = given->state;
    own_state->is_worker = true;
    /* Plugins and drivers also print on standard output, which is for results. */
    dup2(print_to, STDOUT_FILENO);
    dup2(print_to, STDERR_FILENO);
    if (!(to_parent = fdopen(channel, "w")))
        give_up(EXIT_FAILED, "there is not enough memory");
    given->job(own_state->data);
    fflush(stdout);
    own_state->finished = true;
}

void workers_end(void)
{
    for (worker *each = workers; each; each = each->next)
        child_kill(&each->process);
    for (worker *each = workers; each; each = each->next)
        child_end(&each->process);
}

void worker_start(worker *self, void (*job)(void *data), const void *data, size_t size)
{
    *self = (worker){.state = allocate_shared(sizeof(worker_state) + size), .data_size = size};
    self->state->data = memcpy(self->state + 1, data, size);
    if (!(self->inbox = open_memstream(&self->sent, &self->sent_size)))
        give_up(EXIT_FAILED, "there is not enough memory to start a worker");
    DL_APPEND(workers, self);
    interruption_defer();
    end_children = workers_end;
    fflush(stdout);
    must(child_start(&self->process, do_job, &(brief){job, self->state}));
}

/* Through sockets, since `ulimit -f` would cut even a file in memory short. */
static void collect(int socket, FILE *into)
{
    char block[16384];
    ssize_t size;
    for (int blocks = 0;
         blocks < 256 && (size = recv(socket, block, sizeof block, MSG_DONTWAIT)) > 0; blocks++)
        fwrite(block, 1, (size_t)size, into);
    if (fflush(into) != 0 || ferror(into))
        give_up(EXIT_FAILED, "there is not enough memory for what a worker sent");
}

bool worker_attend(worker *self, uint64_t limit_ns)
{
    uint64_t own_limit_ns = self->state->limit_ns;
    limit_ns = own_limit_ns ? own_limit_ns : limit_ns;
    if (child_is_overdue(&self->process, self->state->beats, limit_ns)) {
        self->passed_ns = limit_ns;
        bool was_stopped = self->process.stopped;
        child_end(&self->process);
        self->process.stopped = was_stopped;
    }
    collect(self->process.channel, self->inbox);
    return !self->process.ended;
}

static bool await_news(worker *self, uint64_t limit_ns)
{
    children_await(&(child *){&self->process}, 1);
    if (interruption())
        child_end(&self->process);
    return worker_attend(self, limit_ns);
}

void worker_await(worker *self, uint64_t limit_ns)
{
    while (await_news(self, limit_ns))
        continue;
}

json_t *worker_message(worker *self)
{
    const char *line = self->sent + self->taken;
    const char *end =
        self->sent_size > self->taken ? memchr(line, '\n', self->sent_size - self->taken) : NULL;
    self->taken += end ? (size_t)(end - line) + 1 : 0;
    return end ? json_loadb(line, (size_t)(end - line), 0, NULL) : NULL;
}

word_list worker_ending(const worker *self)
{
    word_list out;
    int number = child_signal(&self->process);
    COPY(out.text, number ? TEXT("was killed by signal %d (%s)", number, strsignal(number))
                          : TEXT("exited with status %d", WEXITSTATUS(self->process.status)));
    return out;
}

void worker_close(worker *self)
{
    if (!self->state)
        return;
    child_end(&self->process);
    close(self->process.channel);
    DL_DELETE(workers, self);
    fclose(self->inbox);
    free(self->sent);
    munmap(self->state, sizeof(worker_state) + self->data_size);
    *self = (worker){0};
}

static job_end end_of(const worker *self, char *printed)
{
    const worker_state *state = self->state;
    job_end end = {state->status, state->code, "", state->lost_output};
    const char *cause =
        state->finished ? state->failure
        : interruption()
            ? TEXT("interrupted by signal %d (%s)", interruption(), strsignal(interruption()))
        : self->passed_ns ? TEXT("its process had not finished after %s", TIME(self->passed_ns))
                          : TEXT("its process %s", worker_ending(self).text);
    if (!state->finished)
        end = (job_end){EXIT_FAILED,
                        .code = self->passed_ns ? KPICK_ERROR_TIMEOUT : KPICK_ERROR_DRIVER};
    for (char *line_end; (line_end = strchr(printed, '\n'));)
        *line_end = line_end[1] ? ' ' : '\0';
    bool names_step = *state->step && end.status == EXIT_FAILED;
    if (end.status != EXIT_HOLDS)
        COPY(end.failure,
             TEXT("%s%s%.1400s%s%s", names_step ? state->step : "", names_step ? ": " : "", cause,
                  *printed ? "; it printed: " : "", printed));
    return end;
}

job_end run_isolated(void (*job)(void *data), void *data, size_t size, uint64_t timeout_ns,
                     json_t *messages)
{
    enum { LAST_WORDS = 300 };
    int ends[2];
    char *printed = NULL;
    size_t length = 0;
    FILE *prints = open_memstream(&printed, &length);
    if (!prints || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        give_up(EXIT_FAILED, "cannot start a process: %s", strerror(errno));
    worker self;
    print_to = ends[1];
    worker_start(&self, job, data, size);
    print_to = STDERR_FILENO;
    for (bool is_running = true; is_running; collect(ends[0], prints))
        is_running = await_news(&self, timeout_ns);
    fclose(prints);
    fwrite(printed, 1, length, stderr);
    job_end end = end_of(&self, printed + (length > LAST_WORDS ? length - LAST_WORDS : 0));
    memcpy(data, self.state->data, size);
    for (json_t *each; messages && (each = worker_message(&self));)
        json_array_append_new(messages, each);
    worker_close(&self);
    free(printed);
    close(ends[0]);
    close(ends[1]);
    return end;
}
