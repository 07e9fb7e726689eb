#include "Operations.h"

#include "Support/Errors.h"
#include "tilejit/Attention.h"
#include "tilejit/Gemm.h"
#include "tilejit/Grouped.h"
#include "tilejit/Linear.h"
#include "tilejit/Scaled.h"

using namespace tilejit;
using namespace tilejit::python;
using Arguments = std::span<const Argument>;

/// `pattern` has, for each argument, `a` for an array, `w` for one that is
/// written, `f` for a number and `i` for an integer; a capital allows None.
static Result<uint64_t> check(Arguments arguments, std::string_view pattern) {
  uint64_t written = 0;
  if (arguments.size() != pattern.size())
    return invalidArgument("expected {} arguments", pattern.size());
  for (size_t index = 0; index < pattern.size(); ++index) {
    const auto *view = std::get_if<View>(&arguments[index]);
    auto kind = static_cast<char>(std::tolower(pattern[index]));
    bool isArray = kind == 'a' || kind == 'w';
    written |= uint64_t{kind == 'w'} << index;
    if (view ? (view->rank == 0 ? kind == pattern[index] : !isArray)
             : isArray || (kind == 'i' &&
                           std::holds_alternative<double>(arguments[index])))
      return invalidArgument("argument {} must be {}", index + 1,
                             isArray       ? "an array"
                             : kind == 'i' ? "an integer"
                                           : "a number");
  }
  return written;
}

static const View &getView(const Argument &argument) {
  return *std::get_if<View>(&argument);
}

static std::optional<View> findView(const Argument &argument) {
  return getView(argument).rank == 0 ? std::nullopt
                                     : std::optional(getView(argument));
}

template <typename T>
static std::optional<T> findNumber(const Argument &argument) {
  if (const auto *integer = std::get_if<int64_t>(&argument))
    return static_cast<T>(*integer);
  const auto *real = std::get_if<double>(&argument);
  return real ? std::optional(static_cast<T>(*real)) : std::nullopt;
}

static float getScale(const Argument &argument) {
  return findNumber<float>(argument).value_or(1);
}

static GemmOperands getGemm(Arguments at) {
  return {getView(at[0]), getView(at[1]), getView(at[2]),
          findNumber<double>(at[3]).value_or(1),
          findNumber<double>(at[4]).value_or(0)};
}

static GroupedOperands getGrouped(Arguments at) {
  return {getView(at[0]), getView(at[1]), getView(at[2]), getView(at[3])};
}

static ScaledOperands getScaled(Arguments at) {
  return {getView(at[0]), getView(at[1]), getView(at[2]),
          getView(at[3]), getView(at[4]), findView(at[5])};
}

static LinearOperands getLinear(Arguments at, Activation activation) {
  LinearOperands operands{getView(at[0]),
                          getView(at[1]),
                          getView(at[4]),
                          findView(at[5]),
                          findView(at[6]),
                          activation,
                          findNumber<int64_t>(at[7]) != 0};
  if (std::optional<View> groups = findView(at[2]))
    operands.weights = PackedWeights{getView(at[1]), *groups, findView(at[3])};
  return operands;
}

Result<PackedWeights> python::packWeights(std::string_view format,
                                          Arguments at) {
  TILEJIT_TRY(check(at, "aAAAIWWW"));
  TILEJIT_ASSIGN(parsed, parseWeightFormat(format));
  QuantizedWeights weights{parsed,          getView(at[0]),
                           findView(at[1]), findView(at[2]),
                           findView(at[3]), findNumber<int64_t>(at[4])};
  if (std::optional<View> words = findView(at[5]))
    TILEJIT_TRY(pack(weights, {*words, getView(at[6]), findView(at[7])}));
  return describePacked(weights);
}

static AppendOperands getAppend(Arguments at) {
  return {getView(at[0]),
          getView(at[1]),
          getView(at[2]),
          {getView(at[3]), getView(at[4]), getScale(at[5]), getScale(at[6])}};
}

static DecodeOperands getDecode(Arguments at) {
  DecodeOperands operands{
      getView(at[0]),
      {getView(at[1]), getView(at[2]), getScale(at[12]), getScale(at[13])},
      PaddedTable{getView(at[3]), getView(at[4])},
      getView(at[5]),
      findNumber<float>(at[9]),
      findNumber<int64_t>(at[10]),
      findNumber<float>(at[11]),
      findView(at[7]),
      findView(at[8])};
  if (std::optional<View> starts = findView(at[6]))
    operands.table = RaggedTable{*starts, getView(at[3]), getView(at[4])};
  return operands;
}

/// Decode's arguments come first.
static PrefillOperands getPrefill(Arguments at) {
  DecodeOperands same = getDecode(at);
  PrefillOperands operands{
      same.queries,  getView(at[14]),
      same.cache,    ContiguousTable{findView(at[6]).value_or(getView(at[14]))},
      same.output,   findNumber<int64_t>(at[15]) != 0,
      same.scale,    same.window,
      same.softCap,  same.sinks,
      same.logSumExp};
  if (findView(at[3]))
    std::visit([&](const auto &table) { operands.table = table; }, same.table);
  return operands;
}

template <typename Op, typename Bind>
static Result<Prepared> wrap(const Device &device, const Result<Op> &made,
                             Bind bind, Arguments arguments, uint64_t written) {
  TILEJIT_TRY(made);
  auto launch = [op = *made, bind](Arguments given,
                                   const LaunchResources &resources) {
    return op.launch(bind(given), resources);
  };
  Prepared prepared{device, launch, 0, written};
  if constexpr (!std::is_same_v<Op, Append>) {
    TILEJIT_ASSIGN(byteCount, made->getWorkspaceBytes(bind(arguments)));
    prepared.workspaceBytes = byteCount;
  }
  return prepared;
}

Result<Prepared> Operation::prepare(const Device &device,
                                    Arguments arguments) const {
  if (kind == "append") {
    TILEJIT_ASSIGN(written, check(arguments, "aaawwff"));
    return wrap(device, Append::prepare(device, getAppend(arguments)),
                getAppend, arguments, written);
  }
  if (kind == "decode") {
    TILEJIT_ASSIGN(written, check(arguments, "aaaaawAAWFIFff"));
    DecodeOptions options;
    if (!choices.empty()) {
      TILEJIT_ASSIGN(policy, SplitPolicy::parse(choices));
      options.splits = policy;
    }
    return wrap(device, Decode::prepare(device, getDecode(arguments), options),
                getDecode, arguments, written);
  }
  TILEJIT_ASSIGN(plan, parsePlanOptions(choices));
  if (kind == "gemm") {
    TILEJIT_ASSIGN(written, check(arguments, "aawff"));
    return wrap(device, Gemm::prepare(device, getGemm(arguments), plan),
                getGemm, arguments, written);
  }
  if (kind == "prefill") {
    TILEJIT_ASSIGN(written, check(arguments, "aaaAAwAAWFIFffai"));
    return wrap(device, Prefill::prepare(device, getPrefill(arguments), plan),
                getPrefill, arguments, written);
  }
  if (kind == "grouped") {
    TILEJIT_ASSIGN(written, check(arguments, "aaaw"));
    return wrap(device,
                GroupedGemm::prepare(device, getGrouped(arguments), plan),
                getGrouped, arguments, written);
  }
  if (kind == "scaled") {
    TILEJIT_ASSIGN(written, check(arguments, "aaaawA"));
    return wrap(device, ScaledGemm::prepare(device, getScaled(arguments), plan),
                getScaled, arguments, written);
  }
  if (kind == "linear") {
    TILEJIT_ASSIGN(written, check(arguments, "aaAAwAAi"));
    TILEJIT_ASSIGN(activation, parseActivation(source.text));
    auto bind = [activation](Arguments at) {
      return getLinear(at, activation);
    };
    return wrap(device, Linear::prepare(device, bind(arguments), plan), bind,
                arguments, written);
  }
  Result<Kernel> kernel = Kernel::prepare(device, source, arguments, plan);
  uint64_t written = 0;
  for (size_t index = 0; kernel && index < arguments.size(); ++index)
    written |= uint64_t{kernel->writes(index)} << index;
  return wrap(device, kernel, std::identity(), arguments, written);
}
