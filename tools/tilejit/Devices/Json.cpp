#include "Devices/Json.h"

#include "Support/Errors.h"

#include <limits>

using namespace tilejit;
namespace json = llvm::json;

/// LLVM's parser recurses without a limit.
static constexpr int kMaxDepth = 32;

namespace {

enum class Need : uint8_t { Planner, None };

/// The one list of keys, for writing and for reading.
template <typename Description, typename Visit>
void visitFields(Description &device, Visit visit) {
  visit("target", device.target, Need::Planner);
  visit("compute_units", device.computeUnits, Need::Planner);
  visit("whole_compute_units", device.wholeComputeUnits, Need::None);
  visit("subgroup_size", device.subgroupSize, Need::Planner);
  visit("max_workgroup_size", device.maxWorkgroupSize, Need::Planner);
  visit("shared_bytes", device.sharedBytes, Need::Planner);
  visit("f64", device.hasF64, Need::Planner);
  visit("split_policy", device.splitPolicy, Need::None);
  visit("takes_host_memory", device.takesHostMemory, Need::None);
  visit("id", device.id, Need::None);
  visit("name", device.name, Need::None);
  visit("number", device.number, Need::None);
  visit("type", device.type, Need::None);
  visit("processors_per_unit", device.processorsPerUnit, Need::None);
  visit("subgroup_sizes", device.subgroupSizes, Need::None);
  visit("max_workgroup_shape", device.maxWorkgroupShape, Need::None);
  visit("architecture", device.architecture, Need::None);
  visit("pci_bus_id", device.pciBusId, Need::None);
  visit("numa_node", device.numaNode, Need::None);
  visit("closest_processors", device.closestProcessors, Need::None);
  visit("driver_version", device.driverVersion, Need::None);
  visit("sub_devices", device.subDevices, Need::None);
}

struct Writer {
  template <typename T>
  static json::Value write(const T &value) {
    return value;
  }
  template <typename T>
  static json::Value write(const std::optional<T> &value) {
    return value ? write(*value) : nullptr;
  }
  static json::Value write(const std::string &text) {
    return json::isUTF8(text) ? text : json::fixUTF8(text);
  }
  static json::Value write(Target target) {
    return std::string(getName(target));
  }
  static json::Value write(SplitPolicy policy) { return policy.str(); }
  static json::Value write(DeviceType type) {
    return type == DeviceType::Cpu ? "cpu" : "gpu";
  }
  static json::Value write(const std::array<int, 3> &shape) {
    return json::Array(shape);
  }
  static json::Value write(Architecture architecture) {
    return json::Array{architecture.major, architecture.minor};
  }
};

/// Each `read` leaves the reason for a failure in `path`.
struct Reader {
  static bool fail(json::Path path, llvm::StringLiteral reason) {
    path.report(reason);
    return false;
  }

  template <typename T>
  static bool read(const json::Value &value, T &result, json::Path path) {
    return fromJSON(value, result, path);
  }
  /// LLVM's own would truncate.
  static bool read(const json::Value &value, int &result, json::Path path) {
    std::optional<int64_t> wide = value.getAsInteger();
    if (!wide || *wide < 0 || *wide > std::numeric_limits<int>::max())
      return fail(path, "expected an integer from 0 to 2^31 - 1");
    result = static_cast<int>(*wide);
    return true;
  }
  template <typename T>
  static bool read(const json::Value &value, std::optional<T> &result,
                   json::Path path) {
    return value.getAsNull() || read(value, result.emplace(), path);
  }
  template <typename T>
  static bool read(const json::Value &value, std::vector<T> &result,
                   json::Path path) {
    const json::Array *array = value.getAsArray();
    if (!array)
      return fail(path, "expected an array");
    for (const auto &[index, item] : llvm::enumerate(*array))
      if (!read(item, result.emplace_back(), path.index(index)))
        return false;
    return true;
  }
  template <size_t Count>
  static bool read(const json::Value &value, std::array<int, Count> &result,
                   json::Path path) {
    std::vector<int> items;
    if (!read(value, items, path))
      return false;
    if (items.size() != Count)
      return fail(path, "wrong number of items");
    llvm::copy(items, result.begin());
    return true;
  }
  static bool read(const json::Value &value, Architecture &result,
                   json::Path path) {
    std::array<int, 2> parts{};
    bool isRead = read(value, parts, path);
    result = {parts[0], parts[1]};
    return isRead;
  }
  static bool read(const json::Value &value, DeviceType &result,
                   json::Path path) {
    for (DeviceType type : {DeviceType::Cpu, DeviceType::Gpu})
      if (value == Writer::write(type)) {
        result = type;
        return true;
      }
    return fail(path, "expected cpu or gpu");
  }
  static bool read(const json::Value &value, SplitPolicy &result,
                   json::Path path) {
    Result<SplitPolicy> policy =
        SplitPolicy::parse(value.getAsString().value_or(""));
    if (!policy)
      return fail(path,
                  "expected balanced, auto, legacy or a count, as a string");
    result = *policy;
    return true;
  }
  static bool read(const json::Value &value, Target &result, json::Path path) {
    Result<Target> target = parseTarget(value.getAsString().value_or(""));
    if (!target)
      return fail(path, "expected a target that 'tilejit compile' takes");
    result = *target;
    return true;
  }
  static bool read(const json::Value &value, DeviceDescription &result,
                   json::Path path) {
    const json::Object *object = value.getAsObject();
    if (!object)
      return fail(path, "expected a device");
    bool isRead = true;
    result.wholeComputeUnits = 0;
    visitFields(result, [&](llvm::StringLiteral key, auto &field, Need need) {
      if (const json::Value *item = object->get(key))
        isRead = isRead && read(*item, field, path.field(key));
      else if (need == Need::Planner)
        isRead = isRead && fail(path.field(key), "missing value");
    });
    if (result.wholeComputeUnits == 0)
      result.wholeComputeUnits = result.computeUnits;
    return isRead;
  }
};

} // namespace

json::Value tilejit::toJSON(const DeviceDescription &device) {
  json::Object object{{"max_subgroup_size", device.getMaxSubgroupSize()},
                      {"parallel_width", device.getParallelWidth()}};
  visitFields(device, [&](llvm::StringRef key, const auto &field, Need) {
    object[key] = Writer::write(field);
  });
  // These only keep the interpreter's plans in bounds, and describe no CPU.
  if (device.target == Target::Reference)
    for (const char *key :
         {"subgroup_size", "max_workgroup_size", "shared_bytes"})
      object[key] = nullptr;
  return object;
}

static bool isTooDeep(llvm::StringRef text) {
  int depth = 0;
  bool isInString = false;
  for (size_t index = 0; index < text.size() && depth <= kMaxDepth; ++index) {
    char next = text[index];
    if (next == '"')
      isInString = !isInString;
    else if (isInString)
      index += next == '\\' ? 1 : 0;
    else if (next == '[' || next == '{')
      ++depth;
    else if (next == ']' || next == '}')
      --depth;
  }
  return depth > kMaxDepth;
}

Result<std::vector<DeviceDescription>>
tilejit::parseDevices(llvm::StringRef text) {
  if (isTooDeep(text))
    return invalidArgument("the JSON is nested more than {} deep", kMaxDepth);
  llvm::Expected<json::Value> value = json::parse(text);
  if (!value)
    return invalidArgument("not JSON: {}", toString(value.takeError()));
  const json::Object *object = value->getAsObject();
  const json::Value *list = object ? object->get("devices") : nullptr;
  json::Path::Root root(list ? "devices" : "device");
  std::vector<DeviceDescription> devices;
  if (!(list ? Reader::read(*list, devices, root)
             : Reader::read(*value, devices.emplace_back(), root)))
    return invalidArgument("{}", toString(root.getError()));
  if (!devices.empty())
    return devices;
  std::string message = "it lists no devices";
  if (const json::Array *missing = object->getArray("missing"))
    for (const json::Value &reason : *missing)
      message += ("; " + reason.getAsString().value_or("")).str();
  return invalidArgument("{}", message);
}
