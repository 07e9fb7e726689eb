#include "Plan/Plan.h"
#include "Tile/Syntax.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;
using tilejit::DigitName;

namespace tilejit {
// NOLINTNEXTLINE(readability-identifier-naming): LLVM looks up this name.
static llvm::hash_code hash_value(const Distribution &distribution) {
  llvm::hash_code hash = distribution.getRank();
  for (const Digit &digit : distribution.getDigits())
    hash = llvm::hash_combine(hash, digit.axis, digit.radix, digit.owner,
                              digit.ownerStride);
  return hash;
}
} // namespace tilejit

static ParseResult parseTarget(AsmParser &parser, tilejit::Target &target) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef name;
  if (parser.parseKeyword(&name))
    return failure();
  auto parsed = tilejit::parseTarget(name);
  if (!parsed)
    return parser.emitError(loc, parsed.error().message);
  target = *parsed;
  return success();
}

static void printTarget(AsmPrinter &printer, tilejit::Target target) {
  printer << StringRef(getName(target));
}

#include "Tile/Enums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "Tile/Attributes.cpp.inc"

void TileDialect::registerAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "Tile/Attributes.cpp.inc"
      >();
}

Attribute DeclarationAttr::parse(AsmParser &parser, Type) {
  if (parser.parseLess())
    return {};
  DeclarationAttr declaration = parseDeclaration(parser);
  return !declaration || parser.parseGreater() ? Attribute() : declaration;
}

void DeclarationAttr::print(AsmPrinter &printer) const {
  printer << '<';
  printDeclaration(printer, *this);
  printer << '>';
}

LogicalResult
SharedLayoutAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                         int64_t contiguous, int64_t swizzle, int64_t pad) {
  if (contiguous != 0 && contiguous != 1)
    return emitError() << "expected contiguous axis 0 or 1, but found "
                       << contiguous;
  if (!llvm::is_contained({0, 32, 64, 128}, swizzle) || pad < 0 || pad > 128 ||
      (swizzle != 0 && pad != 0))
    return emitError() << "expected either a swizzle of 32, 64 or 128, or a "
                          "pad of at most 128";
  return success();
}

PlanAttr PlanAttr::getPlain(int64_t subgroups, int64_t splits) const {
  return get(getContext(), getTarget(), subgroups, getSubgroupSize(),
             getSharedLimit(), splits,
             /*stages=*/1, /*cluster=*/1, /*cluster_axis=*/0, /*group_rows=*/1,
             /*lookahead=*/0, /*spread=*/1, getLeastSplit(), getLongSplit(),
             /*head_start=*/0, /*realign=*/0, /*relay=*/0, /*pool=*/0,
             /*least_rows=*/0);
}

// TableGen declares these in its own style.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
LogicalResult PlanAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                               tilejit::Target target, int64_t subgroups,
                               int64_t subgroupSize, int64_t sharedLimit,
                               int64_t splits, int64_t stages, int64_t cluster,
                               int64_t clusterAxis, int64_t groupRows,
                               int64_t lookahead, int64_t spread,
                               int64_t leastSplit, int64_t longSplit,
                               int64_t headStart, int64_t realign,
                               int64_t relay, int64_t pool, int64_t leastRows) {
  auto narrow = [](int64_t value) {
    return static_cast<int>(std::clamp<int64_t>(value, INT_MIN, INT_MAX));
  };
  tilejit::Status status =
      tilejit::checkPlanOptions({.splits = narrow(splits),
                                 .subgroups = narrow(subgroups),
                                 .stages = narrow(stages),
                                 .clusterSize = narrow(cluster),
                                 .clusterAxis = narrow(clusterAxis),
                                 .groupRows = narrow(groupRows),
                                 .lookahead = narrow(lookahead),
                                 .spread = narrow(spread),
                                 .leastSplit = narrow(leastSplit),
                                 .longSplit = narrow(longSplit),
                                 .headStart = narrow(headStart),
                                 .realign = narrow(realign),
                                 .relay = narrow(relay),
                                 .pool = narrow(pool),
                                 .leastRows = narrow(leastRows)});
  if (!status)
    return emitError() << status.error().message;
  if (pool != 0 && (target != tilejit::Target::Sm90a || splits < 2 ||
                    splits > tilejit::kMaxSpread || cluster * spread > 1))
    return emitError() << "a pool needs sm_90a, 2 to " << tilejit::kMaxSpread
                       << " splits, and no cluster or spread";
  if (leastRows > 0 && splits > 1 && pool == 0)
    return emitError() << "least_rows needs one split, or a pool";
  if (subgroups % spread != 0 ||
      (spread > 1 && target != tilejit::Target::Sm90a))
    return emitError() << "a spread of " << spread
                       << " needs sm_90a, and must divide the subgroups";
  if (target == tilejit::Target::Spirv
          ? !llvm::is_contained({4, 8, 16, 32, 64}, subgroupSize)
          : subgroupSize != (isXe(target) ? 16 : 32))
    return emitError() << "target " << StringRef(getName(target))
                       << " has no subgroups of " << subgroupSize;
  return success();
}

//===----------------------------------------------------------------------===//
// Distributions
//===----------------------------------------------------------------------===//

constexpr std::array<StringLiteral, 3> kOwnerNames{"sub", "lane", "reg"};

const Distribution &DistributionAttr::getValue() const {
  return getImpl()->value;
}

static ParseResult parseDigits(AsmParser &parser, tilejit::Encoding &encoding) {
  std::array<std::map<unsigned, DigitName>, 3> owned;
  auto parseList = [&](int major, Indices &radices) {
    return parser.parseCommaSeparatedList(
        AsmParser::Delimiter::Square, [&]() -> ParseResult {
          DigitName name{major, static_cast<int>(radices.size())};
          SMLoc loc = parser.getCurrentLocation();
          StringRef word;
          if (parser.parseInteger(radices.emplace_back()) ||
              parser.parseKeyword(&word))
            return failure();
          for (auto [owner, digits] : llvm::zip(kOwnerNames, owned)) {
            StringRef rest = word;
            unsigned place = 0;
            if (!rest.consume_front(owner) || rest.getAsInteger(10, place))
              continue;
            if (!digits.try_emplace(place, name).second)
              return parser.emitError(loc, "two digits are ") << word;
            return success();
          }
          return parser.emitError(loc, "expected an owner such as sub0, lane1 "
                                       "or reg0, but found '")
                 << word << "'";
        });
  };
  if (parser.parseCommaSeparatedList([&] {
        if (succeeded(parser.parseOptionalKeyword("copies")))
          return parseList(0, encoding.replicas);
        Indices &radices = encoding.axes.emplace_back();
        return parseList(static_cast<int>(encoding.axes.size()), radices);
      }))
    return failure();
  auto getNames = [&](int owner) {
    auto names = llvm::make_second_range(owned[owner]);
    return std::vector<DigitName>(names.begin(), names.end());
  };
  if (!owned[0].empty())
    encoding.partitions.push_back(getNames(0));
  encoding.partitions.push_back(getNames(1));
  encoding.elements = getNames(2);
  return success();
}

static ParseResult parseIndices(AsmParser &parser, Indices &indices) {
  return failure(
      parser.parseComma() ||
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
        return parser.parseInteger(indices.emplace_back());
      }));
}

/// None after a syntax error, which the parser has reported.
static std::optional<tilejit::Result<Distribution>>
parseDistribution(AsmParser &parser) {
  std::string text;
  if (succeeded(parser.parseOptionalString(&text)))
    return Distribution::parse(text);

  StringRef function;
  if (parser.parseOptionalKeyword(&function, {"embed", "reduce", "slice"})) {
    tilejit::Encoding encoding;
    if (parseDigits(parser, encoding))
      return std::nullopt;
    return Distribution::create(std::move(encoding));
  }

  DistributionAttr source;
  if (parser.parseLParen() || parser.parseAttribute(source))
    return std::nullopt;
  if (function == "embed") {
    DistributionAttr inner;
    if (parser.parseComma() || parser.parseAttribute(inner) ||
        parser.parseRParen())
      return std::nullopt;
    return source.getValue().embed(inner.getValue());
  }
  Indices first;
  Indices second;
  if (parseIndices(parser, first) ||
      (function == "slice" && parseIndices(parser, second)) ||
      parser.parseRParen())
    return std::nullopt;
  if (function == "reduce")
    return source.getValue().reduce(first);
  auto slice = source.getValue().sliceRegisters(first, second);
  if (!slice)
    return slice.error();
  return slice->distribution;
}

Attribute DistributionAttr::parse(AsmParser &parser, Type) {
  SMLoc loc = parser.getCurrentLocation();
  if (parser.parseLess())
    return {};
  std::optional<tilejit::Result<Distribution>> parsed =
      parseDistribution(parser);
  if (!parsed || parser.parseGreater())
    return {};
  const tilejit::Result<Distribution> &distribution = *parsed;
  if (!distribution) {
    parser.emitError(loc, distribution.error().message);
    return {};
  }
  if (auto index = distribution->getPartitionIndex(0); !index) {
    parser.emitError(loc, index.error().message);
    return {};
  }
  return get(parser.getContext(), *distribution);
}

void DistributionAttr::print(AsmPrinter &printer) const {
  const tilejit::Encoding &encoding = getValue().getEncoding();
  const std::vector<DigitName> none;
  std::array<const std::vector<DigitName> *, 3> owned{
      encoding.partitions.size() == 2 ? &encoding.partitions.front() : &none,
      &encoding.partitions.back(), &encoding.elements};
  auto printList = [&](int major, const Indices &radices) {
    llvm::ListSeparator comma;
    printer << '[';
    for (auto [minor, radix] : llvm::enumerate(radices))
      for (auto [owner, names] : llvm::zip(kOwnerNames, owned))
        if (auto found =
                llvm::find(*names, DigitName{major, static_cast<int>(minor)});
            found != names->end())
          printer << StringRef(comma) << radix << ' ' << owner
                  << found - names->begin();
    printer << ']';
  };
  llvm::ListSeparator comma;
  printer << '<';
  for (auto [axis, radices] : llvm::enumerate(encoding.axes)) {
    printer << StringRef(comma);
    printList(static_cast<int>(axis) + 1, radices);
  }
  if (getValue().getReplicaCount() > 1 || encoding.axes.empty()) {
    printer << StringRef(comma) << "copies ";
    printList(0, encoding.replicas);
  }
  printer << '>';
}
