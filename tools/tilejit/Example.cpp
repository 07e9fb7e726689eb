#include "Example.h"

#include "Bench/KernelCase.h"
#include "DecodeShape.h"
#include "Support/Arithmetic.h"
#include "Support/Errors.h"
#include "tilejit/Gemm.h"
#include "tilejit/Grouped.h"
#include "tilejit/Linear.h"
#include "tilejit/Scaled.h"

#include "llvm/ADT/StringExtras.h"

using namespace tilejit;
using llvm::StringRef;

/// Enough tiles to fill any device.
static constexpr std::string_view kLargeShape = "4096x4096x4096";
/// Keeps the products of a shape's sizes within 64 bits.
static constexpr int64_t kMaxSize = int64_t{1} << 28;

static Status toStatus(const auto &result) {
  return result ? Status(Success()) : result.error();
}

template <typename Op, typename Operands, typename Options>
static Example makeExample(const Operands &operands, const Options &options) {
  return {{},
          [=](const DeviceDescription &device) {
            return Op::compile(device, operands, options);
          },
          [=](const Device &device) {
            return toStatus(Op::prepare(device, operands, options));
          }};
}

static View describe(DataType type, std::initializer_list<int64_t> shape) {
  return View::packed(nullptr, type, std::span(shape));
}

namespace {

/// What all kinds of product are told.
struct Product {
  static Result<Product> parse(const ExampleFlags &flags, StringRef text);

  GemmShape shape;
  /// The words after the shape.
  llvm::SmallVector<StringRef> settings;
  DataType type;
  DataType outputType;
  PlanOptions options;
};

} // namespace

Result<Product> Product::parse(const ExampleFlags &flags, StringRef text) {
  llvm::SmallVector<StringRef> words(
      llvm::split(text.empty() ? StringRef(kLargeShape) : text, ','));
  TILEJIT_ASSIGN(shape, GemmShape::parse(words.front()));
  words.erase(words.begin());
  TILEJIT_ASSIGN(type, flags.parameterFlags.getType(DataType::F16));
  TILEJIT_ASSIGN(outputType, flags.gemmFlags.getOutputType(type));
  TILEJIT_ASSIGN(options, flags.planFlags.resolve(flags.plan));
  if (flags.kernel != "gemm" &&
      std::max({shape.m, shape.n, shape.k}) > kMaxSize)
    return invalidArgument("a size of {} is at most {}", flags.kernel,
                           kMaxSize);
  return Product{shape, words, type, outputType, options};
}

static Error refuseSetting(std::string_view known, StringRef word) {
  return invalidArgument("expected MxNxK, and then {}; but found '{}'", known,
                         std::string_view(word.take_front(80)));
}

static Result<Example> makeGemm(const ExampleFlags &flags, StringRef text) {
  TILEJIT_ASSIGN(product, Product::parse(flags, text));
  if (!product.settings.empty())
    return refuseSetting("nothing", product.settings.front());
  auto [m, n, k] = product.shape;
  auto matrix = [&](int64_t rows, int64_t columns, bool isTransposed) {
    return isTransposed ? describe(product.type, {columns, rows}).transposed()
                        : describe(product.type, {rows, columns});
  };
  return makeExample<Gemm>(GemmOperands{matrix(m, k, flags.gemmFlags.transA),
                                        matrix(k, n, flags.gemmFlags.transB),
                                        describe(product.outputType, {m, n})},
                           product.options);
}

static Result<Example> makeLinear(const ExampleFlags &flags, StringRef text) {
  TILEJIT_ASSIGN(product, Product::parse(flags, text));
  auto [m, n, k] = product.shape;
  LinearOperands operands{
      describe(product.type, {m, k}), {}, describe(product.outputType, {m, n})};
  operands.isGated = llvm::is_contained(product.settings, "gated");
  int64_t rows = operands.isGated ? 2 * n : n;
  operands.weights = describe(product.type, {rows, k});
  for (StringRef word : product.settings) {
    auto [kind, groupText] = word.split('/');
    int64_t group = kPackedStep;
    if (Result<Activation> activation = parseActivation(word)) {
      operands.activation = *activation;
    } else if (word == "bias") {
      operands.bias = describe(product.type, {rows});
    } else if (word == "residual") {
      operands.residual = operands.y;
    } else if ((kind == "int4" || kind == "int8" || kind == "fp8") &&
               (kind == word || (!groupText.getAsInteger(10, group) &&
                                 group > 0 && group % 16 == 0))) {
      int64_t steps = ceilDiv(k, kPackedStep);
      operands.weights = PackedWeights{
          describe(DataType::I32, {steps, rows, kind == "int4" ? 16 : 32}),
          describe(kind == "fp8" ? DataType::F32 : DataType::I32,
                   {steps * kPackedStep / std::gcd(group, kPackedStep), rows})};
    } else if (word != "gated") {
      return refuseSetting("any of bias, residual, gated, an activation, and "
                           "int4, int8 or fp8 with a group "
                           "size, such as int4/32, after commas",
                           word);
    }
  }
  return makeExample<Linear>(operands, product.options);
}

static Result<Example> makeGrouped(const ExampleFlags &flags, StringRef text) {
  constexpr int64_t kMostGroups = 1 << 16;
  TILEJIT_ASSIGN(product, Product::parse(flags, text));
  int64_t groups = 8;
  for (StringRef word : product.settings)
    if (StringRef count = word; !count.consume_front("groups=") ||
                                count.getAsInteger(10, groups) || groups < 1 ||
                                groups > kMostGroups)
      return refuseSetting("groups=8 or the like, after a comma", word);
  auto [m, n, k] = product.shape;
  GroupedOperands operands{
      describe(product.type, {m, k}), describe(product.type, {groups, n, k}),
      describe(DataType::I32, {groups}), describe(product.outputType, {m, n})};
  Example example = makeExample<GroupedGemm>(operands, product.options);
  // Tuning reads the ends, so the rows are shared evenly.
  std::vector<int32_t> ends;
  for (int64_t group = 1; group <= groups; ++group)
    ends.push_back(static_cast<int32_t>(m * group / groups));
  example.prepare = [operands, ends, options = product.options](
                        const Device &device) mutable -> Status {
    TILEJIT_ASSIGN(buffer, device.allocate(std::span(ends).size_bytes()));
    TILEJIT_TRY(buffer.write(std::as_bytes(std::span(ends))));
    operands.ends.data = buffer.data();
    return toStatus(GroupedGemm::prepare(device, operands, options));
  };
  return example;
}

static Result<Example> makeScaled(const ExampleFlags &flags, StringRef text) {
  TILEJIT_ASSIGN(product, Product::parse(flags, text));
  auto [m, n, k] = product.shape;
  DataType type = flags.parameterFlags.dtype ? product.type : DataType::F8E4M3;
  DataType outputType =
      flags.gemmFlags.outDtype ? product.outputType : DataType::BF16;
  ScaledOperands operands{describe(type, {m, k}), describe(type, {n, k}),
                          describe(DataType::F32, {m, 1}),
                          describe(DataType::F32, {n, 1}),
                          describe(outputType, {m, n})};
  for (StringRef word : product.settings) {
    if (word == "bias") {
      operands.bias = describe(outputType, {n});
    } else if (word == "blocks") {
      operands.xScales = describe(DataType::F32, {m, ceilDiv(k, kScaledBlock)});
      operands.weightScales = describe(
          DataType::F32, {ceilDiv(n, kScaledBlock), ceilDiv(k, kScaledBlock)});
    } else {
      return refuseSetting("blocks or bias, after commas", word);
    }
  }
  return makeExample<ScaledGemm>(operands, product.options);
}

static Result<Example> makeDecode(const ExampleFlags &flags, StringRef text) {
  TILEJIT_ASSIGN(options, flags.planFlags.resolveForDecode(flags.plan));
  TILEJIT_ASSIGN(type, flags.parameterFlags.getType(DataType::F16));
  TILEJIT_ASSIGN(shape,
                 DecodeShape::parse(text.empty() ? "1x4096" : text, type));
  return makeExample<Decode>(shape.value.describe(), options);
}

/// Such as 4x2048,heads=32/8,page=16; with no page, the keys are contiguous.
static Result<Example> makePrefill(const ExampleFlags &flags, StringRef text) {
  TILEJIT_ASSIGN(options, flags.planFlags.resolve(flags.plan));
  TILEJIT_ASSIGN(type, flags.parameterFlags.getType(DataType::F16));
  TILEJIT_ASSIGN(shape,
                 DecodeShape::parse(text.empty() ? "1x4096" : text, type));
  DecodeOperands like = shape.value.describe();
  int64_t tokens = 0;
  for (const auto &sequence : shape.value.sequences)
    tokens += sequence.length;
  auto getRows = [&](DataType element, int64_t heads) {
    return View::packed(nullptr, element,
                        std::array{tokens, heads, shape.value.dim});
  };
  View queries = getRows(type, shape.value.heads);
  View starts = View::packed(nullptr, DataType::I32,
                             std::array{std::ssize(shape.value.sequences) + 1});
  View keys = getRows(like.cache.keys.type, shape.value.kvHeads);
  PrefillOperands operands{
      queries, starts, {keys, keys}, ContiguousTable{starts}, queries};
  if (text.contains("page=")) {
    operands.cache = like.cache;
    std::visit([&](const auto &table) { operands.table = table; }, like.table);
  }
  return makeExample<Prefill>(operands, options);
}

static Result<Example> makeOwn(const ExampleFlags &flags, StringRef text) {
  TILEJIT_ASSIGN(options, flags.planFlags.resolve(flags.plan));
  TILEJIT_ASSIGN(source, flags.parameterFlags.readKernel(flags.kernel));
  std::vector<Argument> arguments;
  if (!text.empty()) {
    TILEJIT_ASSIGN(sizes, KernelCase::parse(source, text));
    arguments = getExamples(sizes.makeArguments());
  }
  return Example{{},
                 [=](const DeviceDescription &device) {
                   return compile(source, device, arguments, options);
                 },
                 [=](const Device &device) {
                   return toStatus(
                       Kernel::prepare(device, source, arguments, options));
                 }};
}

Result<std::vector<Example>> ExampleFlags::getExamples() const {
  auto *make = kernel == "gemm"      ? makeGemm
               : kernel == "linear"  ? makeLinear
               : kernel == "grouped" ? makeGrouped
               : kernel == "scaled"  ? makeScaled
               : kernel == "decode"  ? makeDecode
               : kernel == "prefill" ? makePrefill
                                     : makeOwn;
  if (make != makeOwn && !parameterFlags.definitions.empty())
    return invalidArgument(
        "-D applies to a kernel's file; {} takes --dtype and --plan", kernel);
  if (make != makeGemm && (gemmFlags.transA || gemmFlags.transB))
    return invalidArgument("--trans-a and --trans-b apply to gemm, not to '{}'",
                           kernel);
  if ((make == makeDecode || make == makePrefill || make == makeOwn) &&
      gemmFlags.outDtype)
    return invalidArgument(
        "--out-dtype applies to the library's products, not to '{}'", kernel);
  std::vector<Example> examples;
  for (const std::string &shape :
       shapes.empty() ? std::vector<std::string>(1) : shapes) {
    if (shape.empty() && !shapes.empty())
      return invalidArgument("a shape is empty");
    TILEJIT_ASSIGN(example, make(*this, shape));
    example.title = shape.empty() ? kernel : kernel + " " + shape;
    examples.push_back(std::move(example));
  }
  return examples;
}
