#include "Bench/GemmBench.h"
#include "Commands.h"
#include "Files.h"

using namespace tilejit;
namespace json = llvm::json;

/// One shape a line; `#` starts a comment.
static Status readShapes(const std::string &path,
                         std::vector<GemmShape> &shapes) {
  TILEJIT_ASSIGN(text, readTextFile(path));
  llvm::StringRef rest = text;
  rest.consume_front("\xef\xbb\xbf"); // A byte-order mark.
  for (int number = 1; !rest.empty(); ++number) {
    llvm::StringRef line;
    std::tie(line, rest) = rest.split('\n');
    line = line.split('#').first.trim();
    if (line.empty())
      continue;
    Result<GemmShape> shape = GemmShape::parse(line);
    if (!shape)
      return invalidArgument("{}:{}: {}", path, number, shape.error().message);
    shapes.push_back(*shape);
  }
  return Success();
}

static Result<std::vector<GemmShape>>
gatherShapes(const BenchCommand &command) {
  std::vector<GemmShape> shapes;
  for (const std::string &text : command.shapes) {
    TILEJIT_ASSIGN(shape, GemmShape::parse(text));
    shapes.push_back(shape);
  }
  for (const std::string &path : command.shapeFiles)
    TILEJIT_TRY(readShapes(path, shapes));
  if (shapes.empty())
    return invalidArgument("no shapes to time; give MxNxK or --shapes FILE");
  return shapes;
}

static Result<Device> openDevice(const std::optional<std::string> &id) {
  if (id)
    return Device::open(*id);
  Result<Device> card = Device::open("cuda:0");
  if (card || card.error().code != ErrorCode::Unavailable)
    return card;
  return Device::open("ze:0");
}

static bool isCuda(const Device &device) {
  return device.getDescription().id.starts_with("cuda:");
}

static std::optional<CublasLt> findPeer(const Device &device,
                                        const Timer &timer) {
  if (!isCuda(device))
    return std::nullopt;
  Result<CublasLt> peer = CublasLt::load(device, timer.getQueues().front());
  if (peer)
    return *peer;
  printDiagnostic("warning", "no peer: " + peer.error().message);
  return std::nullopt;
}

static json::Object describeSettings(const GemmBench &bench) {
  const DeviceDescription &device = bench.device.getDescription();
  return json::Object{
      {"device", device.id},
      {"device_name", json::fixUTF8(device.name)},
      {"peer", bench.peer ? json::Value(bench.peer->getName()) : nullptr},
      {"dtype", std::string(getName(bench.inputType))},
      {"out_dtype", std::string(getName(bench.outputType))},
      {"trans_a", bench.transA},
      {"trans_b", bench.transB}};
}

static std::string formatTitle(const GemmBench &bench) {
  const DeviceDescription &device = bench.device.getDescription();
  return fmt::format(
      "{} = {} A{} B{} on {} ({}), {}", getName(bench.outputType),
      getName(bench.inputType), bench.transA ? "^T" : "",
      bench.transB ? "^T" : "", device.id, device.name,
      bench.peer ? "beside " + bench.peer->getName() : "no peer");
}

Status BenchCommand::run() const {
  TILEJIT_ASSIGN(allShapes, gatherShapes(*this));
  TILEJIT_ASSIGN(inputType, parseDataType(dtype));
  TILEJIT_ASSIGN(outputType, gemmFlags.getOutputType(inputType));
  std::vector<std::string> requests = plans;
  if (requests.empty())
    requests.emplace_back();
  std::vector<PlanOptions> allOptions;
  for (const std::string &request : requests) {
    TILEJIT_ASSIGN(options, planFlags.resolve(request));
    allOptions.push_back(options);
  }

  TILEJIT_ASSIGN(opened, openDevice(device));
  TILEJIT_ASSIGN(timer, isCuda(opened) ? createGraphTimer(opened)
                                       : createHostTimer(opened));
  GemmBench bench{opened,           *timer,     findPeer(opened, *timer),
                  inputType,        outputType, gemmFlags.transA,
                  gemmFlags.transB, allOptions};
  Report report(requests, describeSettings(bench));
  TILEJIT_TRY(report.printHeading(formatTitle(bench)));
  for (const GemmShape &shape : allShapes) {
    auto measurements = bench.measure(shape);
    for (size_t request = 0; request < requests.size(); ++request)
      TILEJIT_TRY(report.add(shape.str(), request,
                             measurements ? (*measurements)[request]
                                          : measurements.error()));
  }
  TILEJIT_TRY(report.printSummary());
  if (jsonPath)
    TILEJIT_TRY(writeFile(*jsonPath, {formatJson(report.toJson())}));
  return report.checkComplete();
}
