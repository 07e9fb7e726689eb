/* The C API, from C.
 *
 *     tilejit-c-test [DEVICE [BUNDLE]]
 *
 * With a bundle it compiles nothing, and so runs on libtilejit_runtime too. */

#include "tilejit/tilejit.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require(int condition, int line, const char *complaint) {
  if (condition)
    return;
  fprintf(stderr, "line %d: %s\n", line, complaint);
  exit(1);
}

static void succeed(const tilejit_error *error, int line) {
  require(!error, line, error ? tilejit_error_get_message(error) : "");
}

static void fail(tilejit_error *error, tilejit_error_code code,
                 const char *words, int line) {
  require(error != NULL, line, "it succeeded");
  const char *message = tilejit_error_get_message(error);
  require(tilejit_error_get_code(error) == code && strstr(message, words), line,
          message);
  tilejit_error_free(error);
}

#define REQUIRE(condition) require(condition, __LINE__, #condition)
#define SUCCEED(call) succeed(call, __LINE__)
#define FAIL(call, code, words) fail(call, code, words, __LINE__)

/* One buffer holds every operand, and is mirrored on the host. */
enum { ArenaBytes = 1 << 22, AlignBytes = 256 };
static tilejit_device *device;
static tilejit_buffer *arena;
static char *mirror;
static size_t usedBytes;

static void *take(size_t byteCount) {
  char *start = (char *)tilejit_buffer_get_data(arena) + usedBytes;
  usedBytes += (byteCount / AlignBytes + 1) * AlignBytes;
  REQUIRE(usedBytes <= ArenaBytes);
  return start;
}

/* `shape` ends with 0. */
static tilejit_view makeView(int32_t type, const int64_t *shape) {
  tilejit_view view = {.type = type};
  while (shape[view.rank] != 0)
    ++view.rank;
  int64_t count = 1;
  for (int axis = view.rank - 1; axis >= 0; --axis) {
    view.shape[axis] = shape[axis];
    view.strides[axis] = count;
    count *= shape[axis];
  }
  view.data = take(count * sizeof(float));
  return view;
}
#define VIEW(type, ...) makeView(type, (int64_t[]){__VA_ARGS__, 0})

static void *onHost(tilejit_view view) {
  return mirror + ((char *)view.data - (char *)tilejit_buffer_get_data(arena));
}

static void upload(void) {
  SUCCEED(tilejit_buffer_write(arena, 0, mirror, usedBytes));
}

static void download(void) {
  SUCCEED(tilejit_device_synchronize(device));
  SUCCEED(tilejit_buffer_read(arena, 0, mirror, usedBytes));
}

static tilejit_resources lend(size_t byteCount) {
  return (tilejit_resources){.struct_size = sizeof(tilejit_resources),
                             .workspace = take(byteCount),
                             .workspace_bytes = byteCount};
}

static void testGemm(void) {
  enum { M = 37, N = 48, K = 160 };
  tilejit_gemm_operands operands = {sizeof operands, VIEW(TILEJIT_F32, M, K),
                                    VIEW(TILEJIT_F32, K, N),
                                    VIEW(TILEJIT_F32, M, N), .alpha = 2};
  float *a = onHost(operands.a);
  float *b = onHost(operands.b);
  const float *c = onHost(operands.c);
  for (int index = 0; index < M * K; ++index)
    a[index] = (float)(index % 7 - 3);
  for (int index = 0; index < K * N; ++index)
    b[index] = (float)(index % 11 - 5);
  upload();

  tilejit_gemm *gemm = NULL;
  size_t byteCount = 0;
  SUCCEED(tilejit_gemm_prepare(device, &operands, "splits=2", &gemm));
  SUCCEED(tilejit_gemm_get_workspace_bytes(gemm, &operands, &byteCount));
  if (byteCount > 0)
    FAIL(tilejit_gemm_launch(gemm, &operands, NULL), TILEJIT_INVALID_ARGUMENT,
         "workspace");
  tilejit_resources resources = lend(byteCount);
  SUCCEED(tilejit_gemm_launch(gemm, &operands, &resources));
  download();
  for (int index = 0; index < M * N; ++index) {
    float sum = 0;
    for (int step = 0; step < K; ++step)
      sum += a[index / N * K + step] * b[step * N + index % N];
    REQUIRE(c[index] == 2 * sum);
  }

  operands.b.shape[0] = K + 1;
  FAIL(tilejit_gemm_launch(gemm, &operands, &resources),
       TILEJIT_INVALID_ARGUMENT, "161x48");
  operands.struct_size = 0;
  FAIL(tilejit_gemm_launch(gemm, &operands, &resources),
       TILEJIT_INVALID_ARGUMENT, "struct_size");
  FAIL(tilejit_gemm_launch(gemm, NULL, NULL), TILEJIT_INVALID_ARGUMENT, "null");
  tilejit_gemm_release(gemm);
}

/* Row r of the weights holds r, and x holds ones. */
static void testLayers(void) {
  enum { M = 3, N = 16, K = 128 };
  tilejit_quantized_weights weights = {sizeof weights, TILEJIT_INT8,
                                       VIEW(TILEJIT_I8, N, K),
                                       VIEW(TILEJIT_F32, 1, N)};
  weights.values.data = onHost(weights.values);
  weights.scales.data = onHost(weights.scales);
  tilejit_linear_operands layer = {sizeof layer, VIEW(TILEJIT_F32, M, K),
                                   .y = VIEW(TILEJIT_F32, M, N),
                                   .activation = TILEJIT_RELU};
  tilejit_grouped_operands experts = {
      sizeof experts, layer.x, VIEW(TILEJIT_F32, 1, N, K), VIEW(TILEJIT_I32, 1),
      VIEW(TILEJIT_F32, M, N)};
  for (int index = 0; index < N * K; ++index) {
    int row = index / K;
    ((int8_t *)weights.values.data)[index] = (int8_t)row;
    ((float *)weights.scales.data)[row] = 1;
    ((float *)onHost(experts.weights))[index] = (float)row;
    ((float *)onHost(layer.x))[index % (M * K)] = 1;
  }
  *(int32_t *)onHost(experts.ends) = M;
  tilejit_packed_weights packed;
  SUCCEED(tilejit_weights_describe_packed(&weights, &packed));
  layer.packed =
      (tilejit_packed_weights){makeView(TILEJIT_I32, packed.words.shape),
                               makeView(TILEJIT_I32, packed.groups.shape)};
  packed.words.data = onHost(layer.packed.words);
  packed.groups.data = onHost(layer.packed.groups);
  SUCCEED(tilejit_weights_pack(&weights, &packed));
  upload();

  tilejit_linear *linear = NULL;
  tilejit_grouped *grouped = NULL;
  SUCCEED(tilejit_linear_prepare(device, &layer, "splits=1", &linear));
  SUCCEED(tilejit_grouped_prepare(device, &experts, "splits=1", &grouped));
  SUCCEED(tilejit_linear_launch(linear, &layer, NULL));
  SUCCEED(tilejit_grouped_launch(grouped, &experts, NULL));
  download();
  for (int index = 0; index < M * N; ++index)
    REQUIRE(((float *)onHost(layer.y))[index] == (float)(index % N * K) &&
            ((float *)onHost(experts.y))[index] == (float)(index % N * K));
  tilejit_linear_release(linear);
  tilejit_grouped_release(grouped);
}

static void testScaled(void) {
  enum { M = 2, N = 8, K = 32, One = 0x38 };
  tilejit_scaled_operands product = {sizeof product,
                                     VIEW(TILEJIT_F8E4M3, M, K),
                                     VIEW(TILEJIT_F8E4M3, N, K),
                                     VIEW(TILEJIT_F32, 1, 1),
                                     VIEW(TILEJIT_F32, N, 1),
                                     VIEW(TILEJIT_F32, M, N)};
  *(float *)onHost(product.x_scales) = 2;
  for (int index = 0; index < N * K; ++index) {
    int row = index / K;
    ((uint8_t *)onHost(product.x))[index % (M * K)] = One;
    ((uint8_t *)onHost(product.weights))[index] = One;
    ((float *)onHost(product.weight_scales))[row] = (float)row;
  }
  upload();
  tilejit_scaled *scaled = NULL;
  SUCCEED(tilejit_scaled_prepare(device, &product, "splits=1", &scaled));
  SUCCEED(tilejit_scaled_launch(scaled, &product, NULL));
  download();
  for (int index = 0; index < M * N; ++index)
    REQUIRE(((float *)onHost(product.y))[index] == (float)(index % N * 2 * K));
  tilejit_scaled_release(scaled);
}

/* Exact for small integers. */
static uint16_t toBf16(float value) {
  union {
    float value;
    uint32_t bits;
  } both = {value};
  return both.bits >> 16;
}

/* With keys of 0, attention is the mean of the values. */
static void testAttention(void) {
  enum { Tokens = 3, Dim = 64 };
  tilejit_kv_cache cache = {VIEW(TILEJIT_BF16, 2, 16, 1, Dim),
                            VIEW(TILEJIT_BF16, 2, 16, 1, Dim)};
  tilejit_append_operands added = {
      sizeof added, VIEW(TILEJIT_BF16, Tokens, 1, Dim),
      VIEW(TILEJIT_BF16, Tokens, 1, Dim), VIEW(TILEJIT_I32, Tokens), cache};
  tilejit_decode_operands operands = {sizeof operands,
                                      VIEW(TILEJIT_BF16, 1, 2, Dim),
                                      cache,
                                      VIEW(TILEJIT_I32, 1, 1),
                                      VIEW(TILEJIT_I32, 1),
                                      .output = VIEW(TILEJIT_F32, 1, 2, Dim)};
  for (int token = 0; token < Tokens; ++token) {
    ((int32_t *)onHost(added.slots))[token] = 16 + token;
    for (int column = 0; column < Dim; ++column)
      ((uint16_t *)onHost(added.values))[token * Dim + column] =
          toBf16((float)(token + column));
  }
  *(int32_t *)onHost(operands.pages) = 1;
  *(int32_t *)onHost(operands.lengths) = Tokens;
  upload();

  tilejit_append *append = NULL;
  tilejit_decode *decode = NULL;
  size_t byteCount = 0;
  SUCCEED(tilejit_append_prepare(device, &added, &append));
  SUCCEED(tilejit_decode_prepare(device, &operands, "1", &decode));
  SUCCEED(tilejit_decode_get_workspace_bytes(decode, &operands, &byteCount));
  tilejit_resources resources = lend(byteCount);
  SUCCEED(tilejit_append_launch(append, &added, NULL));
  SUCCEED(tilejit_decode_launch(decode, &operands, &resources));
  download();
  const float *output = onHost(operands.output);
  for (int index = 0; index < 2 * Dim; ++index)
    REQUIRE(fabsf(output[index] - (float)(index % Dim + 1)) < 1e-4F);
  tilejit_append_release(append);
  tilejit_decode_release(decode);

  /* The last token of the same sequence, as a prompt's. */
  tilejit_prefill_operands prompt = {sizeof prompt,
                                     operands.queries,
                                     VIEW(TILEJIT_I32, 2),
                                     cache,
                                     operands.pages,
                                     operands.lengths,
                                     .output = VIEW(TILEJIT_F32, 1, 2, Dim)};
  ((int32_t *)onHost(prompt.query_starts))[1] = 1;
  upload();
  tilejit_prefill *prefill = NULL;
  SUCCEED(tilejit_prefill_prepare(device, &prompt, NULL, &prefill));
  SUCCEED(tilejit_prefill_get_workspace_bytes(prefill, &prompt, &byteCount));
  resources = lend(byteCount);
  SUCCEED(tilejit_prefill_launch(prefill, &prompt, &resources));
  download();
  output = onHost(prompt.output);
  for (int index = 0; index < 2 * Dim; ++index)
    REQUIRE(fabsf(output[index] - (float)(index % Dim + 1)) < 1e-4F);
  tilejit_prefill_release(prefill);
}

static const char *const kScale =
    "!Vector = !tile.view<N x f32>\n"
    "!Part = !tile.tile<16xf32>\n"
    "tile.kernel @scale<T: type, N: size>(%x: !Vector, %by: f32, %y: !Vector) {"
    "  tile.for_tiles (%i) over [N] step [16] {"
    "    %part = tile.load %x[%i] : !Vector -> !Part"
    "    %factors = tile.splat %by : !Part"
    "    %scaled = tile.mul %part, %factors : !Part"
    "    tile.store %scaled, %y[%i] : !Part, !Vector"
    "  }"
    "}";

static void testKernel(const char *text) {
  const char *parameters[] = {"T=f32"};
  tilejit_source source = {sizeof source, text,       "scale.mlir",
                           "scale",       parameters, 1};
  tilejit_argument arguments[] = {{TILEJIT_VIEW, VIEW(TILEJIT_F32, 32)},
                                  {TILEJIT_REAL, .real = 0.5},
                                  {TILEJIT_VIEW, VIEW(TILEJIT_F32, 32)}};
  for (int index = 0; index < 32; ++index)
    ((float *)onHost(arguments[0].view))[index] = (float)(2 * index);
  upload();
  tilejit_kernel *kernel = NULL;
  size_t byteCount = 1;
  SUCCEED(tilejit_kernel_prepare(device, &source, arguments, 3, NULL, &kernel));
  SUCCEED(tilejit_kernel_get_workspace_bytes(kernel, arguments, 3, &byteCount));
  REQUIRE(byteCount == 0 && strstr(tilejit_kernel_get_plan(kernel), "splits="));
  SUCCEED(tilejit_kernel_launch(kernel, arguments, 3, NULL));
  download();
  for (int index = 0; index < 32; ++index)
    REQUIRE(((float *)onHost(arguments[2].view))[index] == (float)index);
  tilejit_kernel_release(kernel);

  if (!text)
    return;
  source.text = "\ntile.kernel @";
  FAIL(tilejit_kernel_prepare(device, &source, arguments, 3, NULL, &kernel),
       TILEJIT_INVALID_KERNEL, "scale.mlir:2");
}

int main(int argc, char **argv) {
  tilejit_device *opened = NULL;
  tilejit_bundle *bundle = NULL;
  REQUIRE(strchr(tilejit_get_version(), '.') != NULL);
  FAIL(tilejit_device_open("tpu", &opened), TILEJIT_INVALID_ARGUMENT, "'tpu'");
  FAIL(tilejit_bundle_parse("text", 4, &bundle), TILEJIT_INVALID_ARGUMENT,
       "not a tilejit bundle");
  SUCCEED(tilejit_device_open(argc > 1 ? argv[1] : "ze:0", &opened));
  if (argc > 2)
    SUCCEED(tilejit_bundle_read(argv[2], &bundle));
  const tilejit_bundle *bundles[] = {bundle};
  tilejit_cache_options cache = {sizeof cache, "", .bundles = bundles,
                                 .bundle_count = bundle != NULL};
  SUCCEED(tilejit_device_with_cache(opened, &cache, &device));
  tilejit_device_release(opened);
  tilejit_bundle_release(bundle);
  SUCCEED(tilejit_buffer_allocate(device, ArenaBytes, &arena));
  mirror = calloc(ArenaBytes, 1);

  testGemm();
  testKernel(argc > 2 ? NULL : kScale);
  if (argc <= 2) {
    testLayers();
    testScaled();
    testAttention();
  }
  REQUIRE(tilejit_device_get_compile_count(device) == (argc > 2 ? 0 : 8));
  free(mirror);
  tilejit_device_release(device);
  tilejit_buffer_release(arena);
  puts("all right");
  return 0;
}
