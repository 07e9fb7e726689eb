#ifndef TILEJIT_EXAMPLES_LLAMA_PASS_H
#define TILEJIT_EXAMPLES_LLAMA_PASS_H

#include "Kernels.h"

#include <any>
#include <functional>
#include <future>
#include <thread>

/// Launches in a fixed order, on fixed operands. Those with one name share a
/// kernel, and each kernel is prepared on a thread of its own.
class Pass {
public:
  explicit Pass(tilejit::Device device) : device(std::move(device)) {}

  /// One of the library's kernels.
  template <typename Op>
  void add(const std::string &name, const auto &operands) {
    add(name, operands,
        [device = device, operands] { return Op::prepare(device, operands); });
  }
  void add(const tilejit::KernelSource &source, const std::string &name,
           const std::vector<tilejit::Argument> &arguments);

  /// Starts to prepare the kernels.
  void start();
  /// Waits for them, and allocates the workspace.
  void finish();
  void launch() const;

private:
  void add(const std::string &name, const auto &operands, const auto &prepare) {
    auto make = [prepare] { return need(prepare()); };
    using Future = std::shared_future<decltype(make())>;
    if (!kernels.contains(name)) {
      Future later = std::async(std::launch::deferred, make);
      kernels[name] = later;
      jobs.emplace_back([later] { later.wait(); });
    }
    auto kernel = std::any_cast<Future>(kernels[name]);
    steps.push_back(
        {[=] { return need(kernel.get().getWorkspaceBytes(operands)); },
         [=](const tilejit::LaunchResources &resources) {
           need(kernel.get().launch(operands, resources));
         }});
  }

  struct Step {
    std::function<size_t()> getWorkspaceBytes;
    std::function<void(const tilejit::LaunchResources &)> launch;
  };

  tilejit::Device device;
  std::map<std::string, std::any> kernels;
  std::vector<Step> steps;
  std::vector<std::function<void()>> jobs;
  std::vector<std::jthread> threads;
  tilejit::Buffer workspace;
};

#endif // TILEJIT_EXAMPLES_LLAMA_PASS_H
