/* tilejit's C API. The C++ headers say what each call means.
 *
 * A function that can fail returns null, or an error that the caller frees. Any
 * thread may use a handle. A handle keeps what it was made from alive, and must
 * outlive its launches. Releasing null does nothing. Begin each struct that has
 * a `struct_size` with its sizeof, and leave unused fields 0. */

#ifndef TILEJIT_TILEJIT_H
#define TILEJIT_TILEJIT_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming,performance-enum-size)
 */

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Such as "0.1.0". It is never freed. */
const char *tilejit_get_version(void);

typedef enum {
  TILEJIT_INVALID_ARGUMENT = 1,
  TILEJIT_INVALID_KERNEL,
  TILEJIT_UNSUPPORTED,
  TILEJIT_UNAVAILABLE,
  TILEJIT_OUT_OF_MEMORY,
  TILEJIT_DRIVER_FAILURE,
  TILEJIT_INTERNAL
} tilejit_error_code;

typedef struct tilejit_error tilejit_error;
tilejit_error_code tilejit_error_get_code(const tilejit_error *error);
/* It lives as long as the error. */
const char *tilejit_error_get_message(const tilejit_error *error);
void tilejit_error_free(tilejit_error *error);

/* Devices */

typedef struct tilejit_device tilejit_device;
tilejit_error *tilejit_device_open(const char *id, tilejit_device **device);
tilejit_error *tilejit_device_adopt_cuda(void *context,
                                         tilejit_device **device);
tilejit_error *tilejit_device_adopt_level_zero(void *context,
                                               void *const *devices,
                                               size_t device_count,
                                               tilejit_device **device);
void tilejit_device_release(tilejit_device *device);
/* How many queues a launch takes. */
size_t tilejit_device_get_queue_count(const tilejit_device *device);
tilejit_error *tilejit_device_synchronize(const tilejit_device *device);

typedef struct tilejit_bundle tilejit_bundle;
tilejit_error *tilejit_bundle_read(const char *path, tilejit_bundle **bundle);
tilejit_error *tilejit_bundle_parse(const void *bytes, size_t byte_count,
                                    tilejit_bundle **bundle);
void tilejit_bundle_release(tilejit_bundle *bundle);

enum {
  TILEJIT_TUNING_RECALL,
  TILEJIT_TUNING_IGNORE,
  TILEJIT_TUNING_COMPLETE,
  TILEJIT_TUNING_REDO
};

typedef struct {
  size_t struct_size;
  /* Null for the default, and "" for none. */
  const char *folder;
  /* 0 for the default. */
  int64_t max_bytes;
  int refuses_to_compile;
  const tilejit_bundle *const *bundles;
  size_t bundle_count;
  int32_t tuning_mode;
  /* 0 for the default. */
  int32_t tuning_plan_count;
} tilejit_cache_options;

/* Makes another handle to the same device. */
tilejit_error *tilejit_device_with_cache(const tilejit_device *device,
                                         const tilejit_cache_options *options,
                                         tilejit_device **result);
int64_t tilejit_device_get_compile_count(const tilejit_device *device);

typedef struct tilejit_buffer tilejit_buffer;
tilejit_error *tilejit_buffer_allocate(const tilejit_device *device,
                                       size_t byte_count,
                                       tilejit_buffer **buffer);
void *tilejit_buffer_get_data(const tilejit_buffer *buffer);
tilejit_error *tilejit_buffer_write(const tilejit_buffer *buffer, size_t offset,
                                    const void *source, size_t byte_count);
tilejit_error *tilejit_buffer_read(const tilejit_buffer *buffer, size_t offset,
                                   void *destination, size_t byte_count);
void tilejit_buffer_release(tilejit_buffer *buffer);

/* Operands */

enum {
  TILEJIT_I8,
  TILEJIT_I16,
  TILEJIT_I32,
  TILEJIT_I64,
  TILEJIT_F8E4M3,
  TILEJIT_F8E5M2,
  TILEJIT_F16,
  TILEJIT_BF16,
  TILEJIT_F32,
  TILEJIT_F64
};
enum { TILEJIT_MAX_RANK = 6 };

/* Strides count elements. Where a view is optional, a rank of 0 leaves it out.
 */
typedef struct {
  void *data;
  int32_t type;
  int32_t rank;
  int64_t shape[TILEJIT_MAX_RANK];
  int64_t strides[TILEJIT_MAX_RANK];
} tilejit_view;

enum { TILEJIT_VIEW, TILEJIT_INTEGER, TILEJIT_REAL };

typedef struct {
  int32_t kind;
  tilejit_view view;
  int64_t integer;
  double real;
} tilejit_argument;

/* A launch that is given null uses the device's own queues, and no workspace.
 */
typedef struct {
  size_t struct_size;
  /* Each a CUstream or a ze_command_list_handle_t. */
  void *const *queues;
  size_t queue_count;
  void *workspace;
  size_t workspace_bytes;
} tilejit_resources;

/* Your own kernels. A `plan` is null, or such as "tile=128x256x64 stages=4". */

typedef struct {
  size_t struct_size;
  const char *text;
  const char *file_name;
  /* To find it in a bundle by; the text may then be null. */
  const char *name;
  /* Each is "NAME=VALUE". */
  const char *const *parameters;
  size_t parameter_count;
} tilejit_source;

typedef struct tilejit_kernel tilejit_kernel;
tilejit_error *tilejit_kernel_prepare(const tilejit_device *device,
                                      const tilejit_source *source,
                                      const tilejit_argument *arguments,
                                      size_t argument_count, const char *plan,
                                      tilejit_kernel **kernel);
tilejit_error *
tilejit_kernel_get_workspace_bytes(const tilejit_kernel *kernel,
                                   const tilejit_argument *arguments,
                                   size_t argument_count, size_t *bytes);
tilejit_error *tilejit_kernel_launch(const tilejit_kernel *kernel,
                                     const tilejit_argument *arguments,
                                     size_t argument_count,
                                     const tilejit_resources *resources);
/* It lives as long as the kernel. */
const char *tilejit_kernel_get_plan(const tilejit_kernel *kernel);
void tilejit_kernel_release(tilejit_kernel *kernel);

/* c = alpha * a b + beta * c */

typedef struct {
  size_t struct_size;
  tilejit_view a, b, c;
  double alpha, beta;
} tilejit_gemm_operands;

typedef struct tilejit_gemm tilejit_gemm;
tilejit_error *tilejit_gemm_prepare(const tilejit_device *device,
                                    const tilejit_gemm_operands *operands,
                                    const char *plan, tilejit_gemm **gemm);
tilejit_error *
tilejit_gemm_get_workspace_bytes(const tilejit_gemm *gemm,
                                 const tilejit_gemm_operands *operands,
                                 size_t *byte_count);
tilejit_error *tilejit_gemm_launch(const tilejit_gemm *gemm,
                                   const tilejit_gemm_operands *operands,
                                   const tilejit_resources *resources);
void tilejit_gemm_release(tilejit_gemm *gemm);

/* Quantised weights, in the host's memory. A group size of 0 is the default. */

enum {
  TILEJIT_GPTQ,
  TILEJIT_AWQ,
  TILEJIT_INT8,
  TILEJIT_GGUF_Q4_0,
  TILEJIT_GGUF_Q8_0,
  TILEJIT_FP8
};

typedef struct {
  size_t struct_size;
  int32_t format;
  tilejit_view values, scales, zeros, group_indices;
  int64_t group_size;
} tilejit_quantized_weights;

typedef struct {
  tilejit_view words, groups, order;
} tilejit_packed_weights;

tilejit_error *
tilejit_weights_describe_packed(const tilejit_quantized_weights *weights,
                                tilejit_packed_weights *packed);
tilejit_error *tilejit_weights_pack(const tilejit_quantized_weights *weights,
                                    const tilejit_packed_weights *packed);

/* y = activation(x weights^T + bias) + residual */

enum {
  TILEJIT_NO_ACTIVATION,
  TILEJIT_RELU,
  TILEJIT_GELU,
  TILEJIT_GELU_TANH,
  TILEJIT_SILU
};

typedef struct {
  size_t struct_size;
  tilejit_view x, weights, y, bias, residual;
  /* Used where `weights` is left out. */
  tilejit_packed_weights packed;
  int32_t activation;
  int is_gated;
} tilejit_linear_operands;

typedef struct tilejit_linear tilejit_linear;
tilejit_error *tilejit_linear_prepare(const tilejit_device *device,
                                      const tilejit_linear_operands *operands,
                                      const char *plan,
                                      tilejit_linear **linear);
tilejit_error *
tilejit_linear_get_workspace_bytes(const tilejit_linear *linear,
                                   const tilejit_linear_operands *operands,
                                   size_t *byte_count);
tilejit_error *tilejit_linear_launch(const tilejit_linear *linear,
                                     const tilejit_linear_operands *operands,
                                     const tilejit_resources *resources);
void tilejit_linear_release(tilejit_linear *linear);

/* A GEMM for each group of rows. */

typedef struct {
  size_t struct_size;
  tilejit_view x, weights, ends, y;
} tilejit_grouped_operands;

typedef struct tilejit_grouped tilejit_grouped;
tilejit_error *tilejit_grouped_prepare(const tilejit_device *device,
                                       const tilejit_grouped_operands *operands,
                                       const char *plan,
                                       tilejit_grouped **grouped);
tilejit_error *
tilejit_grouped_get_workspace_bytes(const tilejit_grouped *grouped,
                                    const tilejit_grouped_operands *operands,
                                    size_t *byte_count);
tilejit_error *tilejit_grouped_launch(const tilejit_grouped *grouped,
                                      const tilejit_grouped_operands *operands,
                                      const tilejit_resources *resources);
void tilejit_grouped_release(tilejit_grouped *grouped);

/* A GEMM of fp8 matrices, with their scales. */

typedef struct {
  size_t struct_size;
  tilejit_view x, weights, x_scales, weight_scales, y, bias;
} tilejit_scaled_operands;

typedef struct tilejit_scaled tilejit_scaled;
tilejit_error *tilejit_scaled_prepare(const tilejit_device *device,
                                      const tilejit_scaled_operands *operands,
                                      const char *plan,
                                      tilejit_scaled **scaled);
tilejit_error *
tilejit_scaled_get_workspace_bytes(const tilejit_scaled *scaled,
                                   const tilejit_scaled_operands *operands,
                                   size_t *byte_count);
tilejit_error *tilejit_scaled_launch(const tilejit_scaled *scaled,
                                     const tilejit_scaled_operands *operands,
                                     const tilejit_resources *resources);
void tilejit_scaled_release(tilejit_scaled *scaled);

/* Attention. A scale, window or cap of 0 means the default. */

typedef struct {
  tilejit_view keys, values;
  float key_scale, value_scale;
} tilejit_kv_cache;

typedef struct {
  size_t struct_size;
  tilejit_view queries;
  tilejit_kv_cache cache;
  /* With `starts` the table is ragged, and `lengths` are of the last pages. */
  tilejit_view pages, lengths, starts;
  tilejit_view output, sinks, log_sum_exp;
  float scale, soft_cap;
  int64_t window;
} tilejit_decode_operands;

typedef struct tilejit_decode tilejit_decode;
/* `policy` is null, or such as "auto". For "legacy", prepare with the largest
 * batch. */
tilejit_error *tilejit_decode_prepare(const tilejit_device *device,
                                      const tilejit_decode_operands *operands,
                                      const char *policy,
                                      tilejit_decode **decode);
tilejit_error *
tilejit_decode_get_workspace_bytes(const tilejit_decode *decode,
                                   const tilejit_decode_operands *operands,
                                   size_t *byte_count);
tilejit_error *tilejit_decode_launch(const tilejit_decode *decode,
                                     const tilejit_decode_operands *operands,
                                     const tilejit_resources *resources);
void tilejit_decode_release(tilejit_decode *decode);

typedef struct {
  size_t struct_size;
  tilejit_view queries, query_starts;
  tilejit_kv_cache cache;
  /* As for decode. With no `pages`, the keys and values are contiguous, and
   * `starts` has each sequence's first row. */
  tilejit_view pages, lengths, starts;
  tilejit_view output, sinks, log_sum_exp;
  float scale, soft_cap;
  int64_t window;
  /* Not 0 for attention that is not causal. */
  int32_t sees_all;
} tilejit_prefill_operands;

typedef struct tilejit_prefill tilejit_prefill;
tilejit_error *tilejit_prefill_prepare(const tilejit_device *device,
                                       const tilejit_prefill_operands *operands,
                                       const char *plan,
                                       tilejit_prefill **prefill);
tilejit_error *
tilejit_prefill_get_workspace_bytes(const tilejit_prefill *prefill,
                                    const tilejit_prefill_operands *operands,
                                    size_t *byte_count);
tilejit_error *tilejit_prefill_launch(const tilejit_prefill *prefill,
                                      const tilejit_prefill_operands *operands,
                                      const tilejit_resources *resources);
void tilejit_prefill_release(tilejit_prefill *prefill);

typedef struct {
  size_t struct_size;
  tilejit_view keys, values, slots;
  tilejit_kv_cache cache;
} tilejit_append_operands;

typedef struct tilejit_append tilejit_append;
tilejit_error *tilejit_append_prepare(const tilejit_device *device,
                                      const tilejit_append_operands *operands,
                                      tilejit_append **append);
tilejit_error *tilejit_append_launch(const tilejit_append *append,
                                     const tilejit_append_operands *operands,
                                     const tilejit_resources *resources);
void tilejit_append_release(tilejit_append *append);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*,readability-identifier-naming,performance-enum-size) */

#endif /* TILEJIT_TILEJIT_H */
