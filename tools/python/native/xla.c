/* The handler by which XLA, and so JAX, launches a choice on its own stream. The structs restate
 * the leading members of those in XLA's foreign function interface (xla/ffi/api/c_api.h), so that
 * the build needs no JAX. */
#include "tools/python/native/native.h"

enum { API_MAJOR = 0, API_MINOR = 1, METADATA_EXTENSION = 1, INTERNAL_ERROR = 13 };

typedef struct xla_header {
    size_t size;
    struct xla_extension *extension;
} xla_header;

typedef struct xla_version {
    xla_header header;
    int major, minor;
} xla_version;

typedef struct xla_metadata {
    size_t size;
    xla_version version;
    uint32_t traits;
} xla_metadata;

typedef struct xla_extension {
    size_t size;
    int type;
    void *next;
    xla_metadata *metadata;
} xla_extension;

typedef struct xla_error_request {
    xla_header header;
    const char *message;
    int code;
} xla_error_request;

typedef struct xla_stream_request {
    xla_header header;
    void *context, *stream;
} xla_stream_request;

typedef struct xla_api {
    xla_header header;
    xla_version version;
    const void *internal;
    void *(*create_error)(xla_error_request *);
    void *unused[3];
    void *(*get_stream)(xla_stream_request *);
} xla_api;

typedef struct xla_buffer {
    xla_header header;
    int type;
    void *data;
} xla_buffer;

typedef struct xla_buffers {
    xla_header header;
    int64_t count;
    const int *types;
    const xla_buffer *const *items;
} xla_buffers;

typedef struct xla_array {
    int type;
    size_t count;
    const void *data;
} xla_array;

typedef struct xla_frame {
    xla_header header;
    const xla_api *api;
    void *context;
    int stage;
    xla_buffers arguments, results;
    struct {
        xla_header header;
        int64_t count;
        const void *types, *names;
        const xla_array *const *items;
    } attributes;
} xla_frame;

/* The call's one attribute, as jax_call.py writes it. A place is an offset in bytes from the start.
 * There is one for each argument's value, with 0 for NULL, and then one for the address of each of
 * XLA's buffers. */
typedef struct xla_launch {
    tsm_choice choice;
    int64_t argument_count;
    int64_t places[];
} xla_launch;

static void *fail(const xla_frame *frame, const char *cause) {
    xla_error_request request = {{sizeof request}, cause, INTERNAL_ERROR};
    return frame->api->create_error(&request);
}

/* Each output shares its buffer with an input. */
static void *launch(const xla_frame *frame, xla_launch *call, void *stream) {
    char *bytes = (char *)call;
    void *values[TSM_NATIVE_MAX_ARGUMENTS];
    for (int64_t i = 0; i < call->argument_count; i++)
        values[i] = call->places[i] ? bytes + call->places[i] : NULL;
    for (int64_t i = 0; i < frame->arguments.count; i++)
        memcpy(bytes + call->places[call->argument_count + i], &frame->arguments.items[i]->data,
               sizeof(void *));
    tsm_message message;
    if (tsm_choice_launch(&call->choice, stream, values, (size_t)call->argument_count, &message))
        return fail(frame, message.text);
    return NULL;
}

static void *handle(const xla_frame *frame) {
    const xla_extension *extension = frame->header.extension;
    if (extension && extension->type == METADATA_EXTENSION) {
        extension->metadata->version = (xla_version){{sizeof(xla_version)}, API_MAJOR, API_MINOR};
        extension->metadata->traits = 0;
        return NULL;
    }
    xla_stream_request request = {{sizeof request}, frame->context};
    void *error = frame->api->get_stream(&request);
    if (error) return error;
    const xla_array *attribute = frame->attributes.items[0];
    const size_t size = attribute->count * sizeof(int64_t);
    xla_launch *call = malloc(size);
    if (!call) return fail(frame, "out of memory");
    error = launch(frame, memcpy(call, attribute->data, size), request.stream);
    free(call);
    return error;
}

PyObject *tsm_native_xla_handler(void) {
    return PyCapsule_New((void *)handle, NULL, NULL);
}
