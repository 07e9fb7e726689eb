#include "Bench/DecodeBench.h"
#include "Bench/GemmBench.h"
#include "Bench/KernelBench.h"
#include "Commands.h"
#include "Files.h"
#include "tilejit/Cache.h"

using namespace tilejit;
namespace json = llvm::json;

static constexpr Columns kGemmColumns{"shape",  "TFLOP/s", "peer us",
                                      "tflops", 1e6,       20};
static constexpr Columns kKernelColumns{"case", "GB/s", "copy us",
                                        "gbps", 1e3,    30};

static constexpr Columns kDecodeColumns{"case", "GB/s", "peer us",
                                        "gbps", 1e3,    36};

/// One shape a line; `#` starts a comment.
template <typename Shape, typename Parse>
static Status readShapes(const std::string &path, Parse parse,
                         std::vector<Shape> &shapes) {
  TILEJIT_ASSIGN(text, readTextFile(path));
  llvm::StringRef rest = text;
  rest.consume_front("\xef\xbb\xbf"); // A byte-order mark.
  for (int number = 1; !rest.empty(); ++number) {
    llvm::StringRef line;
    std::tie(line, rest) = rest.split('\n');
    line = line.split('#').first.trim();
    if (line.empty())
      continue;
    Result<Shape> shape = parse(line);
    if (!shape)
      return invalidArgument("{}:{}: {}", path, number, shape.error().message);
    shapes.push_back(*shape);
  }
  return Success();
}

template <typename Shape, typename Parse>
static Result<std::vector<Shape>> gatherShapes(const BenchCommand &command,
                                               Parse parse,
                                               std::string_view example) {
  std::vector<Shape> shapes;
  for (const std::string &text : command.shapes) {
    TILEJIT_ASSIGN(shape, parse(text));
    shapes.push_back(shape);
  }
  for (const std::string &path : command.shapeFiles)
    TILEJIT_TRY(readShapes(path, parse, shapes));
  if (shapes.empty())
    return invalidArgument("no shapes to time; give {} or --shapes FILE",
                           example);
  return shapes;
}

/// A tuned plan is timed by name, with --plan.
static Device withoutTuning(const Device &device) {
  return device.withCache({.tuning = {.mode = TuningMode::Ignore}});
}

static std::optional<CublasLt> findPeer(const Device &device,
                                        const Timer &timer) {
  if (!isCuda(device))
    return std::nullopt;
  Result<CublasLt> peer = CublasLt::load(device, timer.getPeerQueue());
  if (peer)
    return *peer;
  printDiagnostic("warning", "no peer: " + peer.error().message);
  return std::nullopt;
}

/// The card that `cuda:0@2` or the like divides, held to the same target.
static Result<Device> openWhole(const Device &partitions) {
  std::string id = partitions.getDescription().id;
  size_t mark = id.find('@');
  if (mark == std::string::npos)
    return invalidArgument(
        "--beside-whole needs SM partitions, such as cuda:0@2, not {}", id);
  TILEJIT_ASSIGN(whole, Device::open(id.erase(mark, id.find('/') - mark)));
  return withoutTuning(whole);
}

namespace {

/// What a run of either kind needs.
struct Setup {
  /// The plans as the user gave them.
  std::vector<std::string> requests;
  std::vector<PlanOptions> plans;
  Device device;
  std::unique_ptr<Timer> timer;
};

/// What is timed, and beside what.
struct Subject {
  std::string title;
  std::optional<std::string> peer;
  Columns columns;
  json::Object settings;
};

} // namespace

static Result<Setup> setUp(const BenchCommand &command) {
  std::vector<std::string> requests = command.plans;
  if (requests.empty())
    requests.emplace_back();
  std::vector<PlanOptions> plans;
  for (const std::string &request : requests) {
    TILEJIT_ASSIGN(options, command.planFlags.resolve(request));
    plans.push_back(options);
  }
  TILEJIT_ASSIGN(fastest,
                 openFastest(command.device, command.partitionOptions));
  Device device = withoutTuning(fastest);
  TILEJIT_ASSIGN(timer, createTimer(device));
  return Setup{requests, plans, device, std::move(timer)};
}

template <typename Bench, typename Shape>
static Status measureAll(const BenchCommand &command, const Setup &setup,
                         Subject subject, const Bench &bench,
                         const std::vector<Shape> &shapes) {
  const DeviceDescription &device = setup.device.getDescription();
  subject.settings["device"] = device.id;
  subject.settings["device_name"] = json::fixUTF8(device.name);
  subject.settings["partition"] = setup.device.getPartition().str();
  subject.settings["peer"] = subject.peer;
  Report report(subject.columns, setup.requests, std::move(subject.settings));
  TILEJIT_TRY(report.printHeading(
      fmt::format("{} on {} ({}), {}", subject.title, device.id, device.name,
                  subject.peer ? "beside " + *subject.peer : "no peer")));
  for (const Shape &shape : shapes) {
    Result<Measurements> measurements = bench.measure(shape);
    for (size_t request = 0; request < setup.requests.size(); ++request)
      TILEJIT_TRY(report.add(shape.str(), request,
                             measurements ? (*measurements)[request]
                                          : measurements.error()));
  }
  TILEJIT_TRY(report.printSummary());
  if (command.jsonPath)
    TILEJIT_TRY(writeFile(*command.jsonPath, {formatJson(report.toJson())}));
  return report.checkComplete();
}

static Status benchGemm(const BenchCommand &command) {
  if (!command.parameterFlags.definitions.empty())
    return invalidArgument("-D applies to --kernel, not to the GEMM");
  const GemmFlags &flags = command.gemmFlags;
  TILEJIT_ASSIGN(shapes,
                 gatherShapes<GemmShape>(command, GemmShape::parse, "MxNxK"));
  TILEJIT_ASSIGN(inputType, command.parameterFlags.getType(DataType::BF16));
  TILEJIT_ASSIGN(outputType, flags.getOutputType(inputType));
  TILEJIT_ASSIGN(setup, setUp(command));
  GemmBench bench{setup.device, *setup.timer, std::nullopt, inputType,
                  outputType,   flags.transA, flags.transB, setup.plans};
  std::optional<std::string> peer;
  if (command.besideWhole) {
    TILEJIT_ASSIGN(whole, openWhole(setup.device));
    bench.whole = whole;
    peer = "the same on " + whole.getDescription().id;
  } else {
    bench.peer = findPeer(setup.device, *setup.timer);
    if (bench.peer)
      peer = bench.peer->getName();
  }
  Subject subject{fmt::format("{} = {} A{} B{}", getName(outputType),
                              getName(inputType), flags.transA ? "^T" : "",
                              flags.transB ? "^T" : ""),
                  peer, kGemmColumns,
                  json::Object{{"dtype", std::string(getName(inputType))},
                               {"out_dtype", std::string(getName(outputType))},
                               {"trans_a", flags.transA},
                               {"trans_b", flags.transB}}};
  return measureAll(command, setup, std::move(subject), bench, shapes);
}

static Status benchKernel(const BenchCommand &command,
                          const std::string &path) {
  if (command.besideGemm ? command.gemmFlags.outDtype.has_value()
                         : command.gemmFlags.isAnyGiven())
    return invalidArgument("--trans-a, --trans-b and --out-dtype apply to the "
                           "GEMM, not to '{}'",
                           path);
  TILEJIT_ASSIGN(source, command.parameterFlags.readKernel(path));
  auto parse = [&](std::string_view text) {
    return KernelCase::parse(source, text);
  };
  TILEJIT_ASSIGN(cases,
                 gatherShapes<KernelCase>(command, parse, "NAME=SIZE,..."));
  TILEJIT_ASSIGN(setup, setUp(command));
  Subject subject{.title = path, .columns = kKernelColumns};
  KernelBench bench{setup.device, *setup.timer, source, setup.plans};
  if (command.besideGemm) {
    bench.gemm = command.gemmFlags;
    subject.peer = "the library's GEMM";
    subject.columns.peerTime = "GEMM us";
  } else if (setup.timer->getCopier()) {
    subject.peer = "a device copy";
  }
  json::Object parameters;
  for (const auto &[name, value] : source.parameters) {
    subject.title += fmt::format(" {}={}", name, value);
    parameters[name] = value;
  }
  subject.settings["kernel"] = json::fixUTF8(path);
  subject.settings["parameters"] = std::move(parameters);
  return measureAll(command, setup, std::move(subject), bench, cases);
}

static Status benchDecode(BenchCommand command) {
  if (!command.parameterFlags.definitions.empty() ||
      command.gemmFlags.isAnyGiven() || command.kernel || command.besideWhole)
    return invalidArgument("decode takes none of the flags for the GEMM or a "
                           "kernel's file");
  command.shapes.erase(command.shapes.begin());
  TILEJIT_ASSIGN(policy,
                 parsePolicy(std::exchange(command.planFlags.splits, {})));
  TILEJIT_ASSIGN(type, command.parameterFlags.getType(DataType::BF16));
  auto parse = [&](std::string_view text) {
    return DecodeShape::parse(text, type);
  };
  TILEJIT_ASSIGN(shapes,
                 gatherShapes<DecodeShape>(command, parse, "SEQUENCESxLENGTH"));
  TILEJIT_ASSIGN(setup, setUp(command));
  TILEJIT_ASSIGN(resolved,
                 resolveSplitPolicy(setup.device.getDescription(), policy));
  Subject subject{fmt::format("{} decode, split policy {},", getName(type),
                              resolved.policy.str()),
                  std::nullopt, kDecodeColumns,
                  json::Object{{"dtype", std::string(getName(type))},
                               {"policy", resolved.policy.str()}}};
  return measureAll(
      command, setup, std::move(subject),
      DecodeBench{setup.device, *setup.timer, policy, setup.plans}, shapes);
}

Status BenchCommand::run() const {
  if (!shapes.empty() && shapes.front() == "decode")
    return benchDecode(*this);
  return kernel ? benchKernel(*this, *kernel) : benchGemm(*this);
}
