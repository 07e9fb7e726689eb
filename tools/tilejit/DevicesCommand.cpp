#include "Commands.h"
#include "Files.h"

using namespace tilejit;
namespace json = llvm::json;

static json::Array toJson(std::span<const DeviceDescription> devices) {
  json::Array list;
  for (const DeviceDescription &device : devices)
    list.push_back(json::Object{{"id", device.id},
                                {"name", json::fixUTF8(device.name)},
                                {"target", std::string(getName(device.target))},
                                {"compute_units", device.computeUnits},
                                {"subgroup_size", device.subgroupSize},
                                {"max_workgroup_size", device.maxWorkgroupSize},
                                {"shared_bytes", device.sharedBytes},
                                {"f64", device.hasF64},
                                {"sub_devices", toJson(device.subDevices)}});
  return list;
}

static Status printJson(const DeviceList &list) {
  json::Array missing;
  for (const Error &error : list.missing)
    missing.push_back(json::fixUTF8(error.message));
  return writeStandardOutput(formatJson(json::Object{
      {"devices", toJson(list.devices)}, {"missing", std::move(missing)}}));
}

static Status printDevices(std::span<const DeviceDescription> devices,
                           const std::string &indent) {
  for (const DeviceDescription &device : devices) {
    TILEJIT_TRY(print("{:<9} {:<7} {:>4} units {:>4} KiB shared  {}\n",
                      indent + device.id, getName(device.target),
                      device.computeUnits, device.sharedBytes / 1024,
                      device.name));
    TILEJIT_TRY(printDevices(device.subDevices, indent + "  "));
  }
  return Success();
}

Status DevicesCommand::run() const {
  DeviceList list = listDevices();
  if (json)
    return printJson(list);
  TILEJIT_TRY(printDevices(list.devices, ""));
  TILEJIT_TRY(print("reference the interpreter, on the host\n"));
  for (const Error &error : list.missing)
    TILEJIT_TRY(print("missing: {}\n", error.message));
  return Success();
}
