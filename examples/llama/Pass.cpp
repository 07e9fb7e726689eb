#include "Pass.h"

using namespace tilejit;

void Pass::add(const KernelSource &source, const std::string &name,
               const std::vector<Argument> &arguments) {
  add(name, arguments, [device = device, source, arguments] {
    return Kernel::prepare(device, source, arguments);
  });
}

void Pass::start() {
  threads = std::vector<std::jthread>(jobs.begin(), jobs.end());
}

void Pass::finish() {
  threads.clear();
  size_t byteCount = 0;
  for (const Step &step : steps)
    byteCount = std::max(byteCount, step.getWorkspaceBytes());
  workspace = need(device.allocate(byteCount));
}

void Pass::launch() const {
  for (const Step &step : steps)
    step.launch({{}, workspace.data(), workspace.size()});
}
