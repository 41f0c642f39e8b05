// An application that treats its process as its own. Takes the driver's path and a scenario's name.
// It opens the driver itself, since the ICD loader would never close it.

#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <assert.h>
#include <dlfcn.h>
#include <locale.h>
#include <pmmintrin.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *SOURCE =
    "kernel void count(global uint *p) { *p += 1; }\n"
    "kernel void churn(global uint *p) { for (int i = 0; i < 20000; i++) *p = *p * *p + i; }\n"
    "kernel void tiny(global uint *p) {\n"
    "    *p = as_uint(1e-40f * 2);\n"
    "    printf(\"%.2f %g %g\\n\", 1.5f, 1e-40f, 1e-310);\n"
    "}";

static char **arguments;
static void *driver;
static const cl_icd_dispatch *cl;
static cl_command_queue queue;
static cl_program program;
static cl_mem buffer;

static void set_up(void) {
    cl_platform_id platform;
    cl_device_id device;
    cl_uint zero = 0;
    assert((driver = dlopen(arguments[1], RTLD_NOW)));
    void *(*find)(const char *) = dlsym(driver, "clGetExtensionFunctionAddress");
    assert(!((clIcdGetPlatformIDsKHR_fn)find("clIcdGetPlatformIDsKHR"))(1, &platform, NULL));
    cl = *(cl_icd_dispatch **)platform;
    assert(!cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
    cl_context context = cl->clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = cl->clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    buffer = cl->clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zero, &zero, NULL);
    program = cl->clCreateProgramWithSource(context, 1, &SOURCE, NULL, NULL);
    assert(!cl->clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
}

static cl_event launch(const char *name, int times) {
    cl_kernel kernel = cl->clCreateKernel(program, name, NULL);
    cl_event last;
    size_t one = 1;
    assert(!cl->clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    while (times--)
        assert(!cl->clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, &last));
    assert(!cl->clFlush(queue));
    return last;
}

static cl_uint result(void) {
    cl_uint value;
    assert(!cl->clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
    return value;
}

static void leave_work_pending(void) {
    cl_int status;
    cl_event last = launch("churn", 200);
    cl->clGetEventInfo(last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    assert(status > CL_COMPLETE);
}

static void count_to_three(void) {
    set_up();
    launch("count", 3);
    printf("%u\n", result());
}

static void signals_stay_as_set(void) {
    struct sigaction before[NSIG] = {}, after;
    sigset_t mask;
    signal(SIGCHLD, SIG_IGN);
    signal(SIGPIPE, SIG_DFL);
    sigemptyset(&mask);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &before[number]);
    count_to_three();
    for (int number = 1; number < NSIG; number++)
        assert(sigaction(number, NULL, &after) || after.sa_handler == before[number].sa_handler);
    sigprocmask(SIG_SETMASK, NULL, &mask);
    assert(sigisemptyset(&mask));
}

static void directory_is_gone(void) {
    assert(!mkdir("gone", 0700) && !chdir("gone") && !rmdir("../gone"));
    count_to_three();
}

static void print_tiny_numbers(void) {
    set_up();
    launch("tiny", 1);
    printf("%#x\n", result());
}

static void decimal_comma(void) {
    assert(setlocale(LC_NUMERIC, "") && !strcmp(localeconv()->decimal_point, ","));
    print_tiny_numbers();
    assert(!strcmp(localeconv()->decimal_point, ","));
}

static void flush_to_zero(void) {
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
    _MM_SET_DENORMALS_ZERO_MODE(_MM_DENORMALS_ZERO_ON);
    print_tiny_numbers();
    assert(_MM_GET_FLUSH_ZERO_MODE() && _MM_GET_DENORMALS_ZERO_MODE());
}

static void exit_with_work_pending(void) {
    set_up();
    leave_work_pending();
}

// The new program lists its descriptors, once the test has closed its input.
static void exec_with_work_pending(void) {
    closefrom(STDERR_FILENO + 1);
    exit_with_work_pending();
    execlp("sh", "sh", "-c", "echo replaced; cat; ls /proc/$$/fd; exit", NULL);
    abort();
}

static void fork_and_exec(void) {
    int status;
    set_up();
    launch("count", 100);
    if (fork() == 0) {
        execl(arguments[0], arguments[0], arguments[1], "count_to_three", NULL);
        abort();
    }
    assert(wait(&status) > 0 && status == 0 && wait(NULL) < 0);
    printf("%u\n", result());
}

static int forks_in_the_first_call;

static void *fork_and_count(void *unused) {
    int status;
    if (fork() == 0) {
        forks_in_the_first_call = 0;
        alarm(60);
        count_to_three();
        exit(0);
    }
    assert(wait(&status) > 0 && status == 0);
    return unused;
}

static void let_another_thread_fork(void) {
    pthread_t thread;
    if (forks_in_the_first_call)
        assert(!pthread_create(&thread, NULL, fork_and_count, NULL) && !pthread_join(thread, NULL));
}

// The driver calls this as it makes its table of entry points.
char *getenv(const char *name) {
    if (!strcmp(name, "RUST_BACKTRACE"))
        let_another_thread_fork();
    return secure_getenv(name);
}

// And this as it makes its platform and looks for its compiler.
int dladdr(const void *address, Dl_info *info) {
    let_another_thread_fork();
    return dladdr1(address, info, NULL, 0);
}

static void fork_during_the_first_call(void) {
    forks_in_the_first_call = 1;
    count_to_three();
}

static void CL_CALLBACK tell(cl_event event, cl_int status, void *pipe) {
    (void)event;
    assert(status == CL_COMPLETE && write(*(int *)pipe, "", 1) == 1);
}

static void unload_with_work_pending(void) {
    int ends[2];
    char byte;
    set_up();
    assert(!pipe(ends) && !cl->clSetEventCallback(launch("churn", 5), CL_COMPLETE, tell, ends + 1));
    assert(!dlclose(driver));
    assert(read(ends[0], &byte, 1) == 1);
    count_to_three();
}

int main(int count, char **words) {
    assert(count == 3);
    arguments = words;
#define SCENARIO(name) if (!strcmp(words[2], #name)) return name(), 0
    SCENARIO(count_to_three);
    SCENARIO(signals_stay_as_set);
    SCENARIO(directory_is_gone);
    SCENARIO(decimal_comma);
    SCENARIO(flush_to_zero);
    SCENARIO(exit_with_work_pending);
    SCENARIO(exec_with_work_pending);
    SCENARIO(fork_and_exec);
    SCENARIO(fork_during_the_first_call);
    SCENARIO(unload_with_work_pending);
    return 2;
}
