// Preparing and launching.

#include "CApi/Border.h"

#include <algorithm>

using namespace tilejit;
using namespace tilejit::c;

static_assert(TILEJIT_F64 == static_cast<int>(DataType::F64) &&
              TILEJIT_MAX_RANK == kMaxRank);

static_assert(TILEJIT_SILU == static_cast<int>(Activation::Silu) &&
              TILEJIT_FP8 == static_cast<int>(WeightFormat::Fp8));

static View convert(const tilejit_view &given) {
  View view{given.data, toEnum<DataType>(given.type), given.rank};
  std::ranges::copy(given.shape, view.shape.begin());
  std::ranges::copy(given.strides, view.strides.begin());
  return view;
}

template <typename T>
static std::optional<T> unlessZero(T value) {
  return value == 0 ? std::nullopt : std::optional(value);
}

static KvCache convert(const tilejit_kv_cache &cache) {
  return {convert(cache.keys), convert(cache.values),
          unlessZero(cache.key_scale).value_or(1),
          unlessZero(cache.value_scale).value_or(1)};
}

static GemmOperands convert(const tilejit_gemm_operands &given) {
  return {convert(given.a), convert(given.b), convert(given.c), given.alpha,
          given.beta};
}

static std::optional<View> unlessAbsent(const tilejit_view &view) {
  return view.rank == 0 ? std::nullopt : std::optional(convert(view));
}

static QuantizedWeights convert(const tilejit_quantized_weights &given) {
  return {toEnum<WeightFormat>(given.format), convert(given.values),
          unlessAbsent(given.scales),         unlessAbsent(given.zeros),
          unlessAbsent(given.group_indices),  unlessZero(given.group_size)};
}

static PackedWeights convert(const tilejit_packed_weights &given) {
  return {convert(given.words), convert(given.groups),
          unlessAbsent(given.order)};
}

static LinearOperands convert(const tilejit_linear_operands &given) {
  LinearOperands operands{convert(given.x),
                          convert(given.weights),
                          convert(given.y),
                          unlessAbsent(given.bias),
                          unlessAbsent(given.residual),
                          toEnum<Activation>(given.activation),
                          given.is_gated != 0};
  if (given.weights.rank == 0)
    operands.weights = convert(given.packed);
  return operands;
}

static GroupedOperands convert(const tilejit_grouped_operands &given) {
  return {convert(given.x), convert(given.weights), convert(given.ends),
          convert(given.y)};
}

static ScaledOperands convert(const tilejit_scaled_operands &given) {
  return {convert(given.x),        convert(given.weights),
          convert(given.x_scales), convert(given.weight_scales),
          convert(given.y),        unlessAbsent(given.bias)};
}

static DecodeOperands convert(const tilejit_decode_operands &given) {
  DecodeOperands operands{
      convert(given.queries),
      convert(given.cache),
      PaddedTable{convert(given.pages), convert(given.lengths)},
      convert(given.output),
      unlessZero(given.scale),
      unlessZero(given.window),
      unlessZero(given.soft_cap),
      unlessAbsent(given.sinks),
      unlessAbsent(given.log_sum_exp)};
  if (given.starts.rank != 0)
    operands.table = RaggedTable{convert(given.starts), convert(given.pages),
                                 convert(given.lengths)};
  return operands;
}

static PrefillOperands convert(const tilejit_prefill_operands &given) {
  PrefillOperands operands{
      convert(given.queries),         convert(given.query_starts),
      convert(given.cache),           ContiguousTable{convert(given.starts)},
      convert(given.output),          given.sees_all == 0,
      unlessZero(given.scale),        unlessZero(given.window),
      unlessZero(given.soft_cap),     unlessAbsent(given.sinks),
      unlessAbsent(given.log_sum_exp)};
  if (given.pages.rank != 0 && given.starts.rank != 0)
    operands.table = RaggedTable{convert(given.starts), convert(given.pages),
                                 convert(given.lengths)};
  else if (given.pages.rank != 0 || given.lengths.rank != 0)
    operands.table = PaddedTable{convert(given.pages), convert(given.lengths)};
  return operands;
}

static AppendOperands convert(const tilejit_append_operands &given) {
  return {convert(given.keys), convert(given.values), convert(given.slots),
          convert(given.cache)};
}

static Result<LaunchResources> convert(const tilejit_resources *given) {
  if (!given)
    return LaunchResources();
  if (given->struct_size != sizeof *given)
    return invalidArgument(
        "the resources' struct_size is not that of this version's");
  TILEJIT_ASSIGN(queues, toSpan(given->queues, given->queue_count));
  return LaunchResources{queues, given->workspace, given->workspace_bytes};
}

static Result<KernelSource> convert(const tilejit_source &given) {
  KernelSource source{.text = given.text ? given.text : "",
                      .name = given.name ? given.name : ""};
  if (given.file_name)
    source.fileName = given.file_name;
  TILEJIT_ASSIGN(parameters, toSpan(given.parameters, given.parameter_count));
  for (const char *parameter : parameters) {
    std::string_view text = parameter ? parameter : "";
    size_t sign = text.find('=');
    if (sign == std::string_view::npos)
      return invalidArgument(
          "expected a parameter as NAME=VALUE, but found '{}'", text);
    source.parameters[std::string(text.substr(0, sign))] =
        text.substr(sign + 1);
  }
  return source;
}

/// Calls `use` with the arguments, which are on the stack.
template <typename Use>
static Status withArguments(const tilejit_argument *given, size_t count,
                            Use use) {
  TILEJIT_TRY(toSpan(given, count));
  if (count > kMaxParameters)
    return invalidArgument("a kernel takes at most {} arguments, not {}",
                           kMaxParameters, count);
  std::array<Argument, kMaxParameters> arguments;
  for (size_t index = 0; index < count; ++index) {
    const auto &[kind, view, integer, real] = given[index];
    if (kind < TILEJIT_VIEW || kind > TILEJIT_REAL)
      return invalidArgument("argument {} has the unknown kind {}", index + 1,
                             kind);
    arguments[index] = kind == TILEJIT_VIEW      ? Argument(convert(view))
                       : kind == TILEJIT_INTEGER ? Argument(integer)
                                                 : Argument(real);
  }
  return use(std::span<const Argument>(arguments.data(), count));
}

static Status getWorkspaceBytes(const auto *handle, const auto &operands,
                                size_t *count) {
  TILEJIT_ASSIGN(needed, handle->value.getWorkspaceBytes(operands));
  *count = needed;
  return Success();
}

static Status launch(const auto *handle, const auto &operands,
                     const tilejit_resources *given) {
  TILEJIT_ASSIGN(resources, convert(given));
  return handle->value.launch(operands, resources);
}

tilejit_error *tilejit_kernel_prepare(const tilejit_device *device,
                                      const tilejit_source *source,
                                      const tilejit_argument *arguments,
                                      size_t count, const char *plan,
                                      tilejit_kernel **kernel) {
  auto prepare = [&](std::span<const Argument> examples) -> Status {
    TILEJIT_ASSIGN(converted, convert(*source));
    TILEJIT_ASSIGN(options, parsePlanOptions(plan ? plan : ""));
    return give(Kernel::prepare(device->value, converted, examples, options),
                kernel);
  };
  return guard([&] { return withArguments(arguments, count, prepare); }, device,
               source, kernel);
}

tilejit_error *
tilejit_kernel_get_workspace_bytes(const tilejit_kernel *kernel,
                                   const tilejit_argument *arguments,
                                   size_t count, size_t *bytes) {
  auto use = [&](auto given) {
    return getWorkspaceBytes(kernel, given, bytes);
  };
  return guard([&] { return withArguments(arguments, count, use); }, kernel,
               bytes);
}

tilejit_error *tilejit_kernel_launch(const tilejit_kernel *kernel,
                                     const tilejit_argument *arguments,
                                     size_t count,
                                     const tilejit_resources *resources) {
  auto use = [&](auto given) { return launch(kernel, given, resources); };
  return guard([&] { return withArguments(arguments, count, use); }, kernel);
}

const char *tilejit_kernel_get_plan(const tilejit_kernel *kernel) {
  return kernel ? kernel->value.getPlan().c_str() : "";
}

void tilejit_kernel_release(tilejit_kernel *kernel) { delete kernel; }

// The functions of one of the library's kernels. `parse` turns `choices`, the
// text that prepare takes, into options.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TILEJIT_DEFINE_LAUNCH(name)                                            \
  tilejit_error *tilejit_##name##_launch(                                      \
      const tilejit_##name *name, const tilejit_##name##_operands *operands,   \
      const tilejit_resources *resources) {                                    \
    return guard([&] { return launch(name, convert(*operands), resources); },  \
                 name, operands);                                              \
  }                                                                            \
  void tilejit_##name##_release(tilejit_##name *name) { delete name; }
#define TILEJIT_DEFINE(name, choices, parse)                                   \
  tilejit_error *tilejit_##name##_prepare(                                     \
      const tilejit_device *device, const tilejit_##name##_operands *operands, \
      const char *choices, tilejit_##name **name) {                            \
    auto body = [&]() -> Status {                                              \
      TILEJIT_ASSIGN(options, parse(choices ? choices : ""));                  \
      return give(decltype(tilejit_##name::value)::prepare(                    \
                      device->value, convert(*operands), options),             \
                  name);                                                       \
    };                                                                         \
    return guard(body, device, operands, name);                                \
  }                                                                            \
  tilejit_error *tilejit_##name##_get_workspace_bytes(                         \
      const tilejit_##name *name, const tilejit_##name##_operands *operands,   \
      size_t *count) {                                                         \
    return guard(                                                              \
        [&] { return getWorkspaceBytes(name, convert(*operands), count); },    \
        name, operands, count);                                                \
  }                                                                            \
  TILEJIT_DEFINE_LAUNCH(name)
// NOLINTEND(bugprone-macro-parentheses)

static Result<DecodeOptions> parseDecodeOptions(std::string_view policy) {
  if (policy.empty())
    return DecodeOptions();
  TILEJIT_ASSIGN(parsed, SplitPolicy::parse(policy));
  return DecodeOptions{parsed};
}

TILEJIT_DEFINE(decode, policy, parseDecodeOptions)
TILEJIT_DEFINE(gemm, plan, parsePlanOptions)
TILEJIT_DEFINE(grouped, plan, parsePlanOptions)
TILEJIT_DEFINE(linear, plan, parsePlanOptions)
TILEJIT_DEFINE(prefill, plan, parsePlanOptions)
TILEJIT_DEFINE(scaled, plan, parsePlanOptions)
TILEJIT_DEFINE_LAUNCH(append)

tilejit_error *tilejit_append_prepare(const tilejit_device *device,
                                      const tilejit_append_operands *operands,
                                      tilejit_append **append) {
  return guard(
      [&] {
        return give(Append::prepare(device->value, convert(*operands)), append);
      },
      device, operands, append);
}

tilejit_error *
tilejit_weights_describe_packed(const tilejit_quantized_weights *weights,
                                tilejit_packed_weights *packed) {
  auto body = [&]() -> Status {
    TILEJIT_ASSIGN(needed, describePacked(convert(*weights)));
    for (auto [view, result] :
         {std::pair(needed.words, &packed->words),
          {needed.groups, &packed->groups},
          {needed.order.value_or(View()), &packed->order}}) {
      *result = {nullptr, static_cast<int32_t>(view.type), view.rank};
      std::ranges::copy(view.shape, result->shape);
      std::ranges::copy(view.strides, result->strides);
    }
    return Success();
  };
  return guard(body, weights, packed);
}

tilejit_error *tilejit_weights_pack(const tilejit_quantized_weights *weights,
                                    const tilejit_packed_weights *packed) {
  return guard([&] { return pack(convert(*weights), convert(*packed)); },
               weights, packed);
}
