#include "Api/DeviceState.h"
#include "Api/Requests.h"

using namespace tilejit;

Result<Module> tilejit::compile(const KernelSource &source,
                                const DeviceDescription &device,
                                std::span<const Argument> arguments,
                                const PlanOptions &options) {
  TILEJIT_ASSIGN(request, makeRequest(source, arguments, device.target));
  TILEJIT_ASSIGN(summary, jit::summarize(request));
  TILEJIT_ASSIGN(sizes, getSizes(summary.signature, arguments));
  auto build = [&](const Plan &plan) -> Result<Module> {
    TILEJIT_ASSIGN(artifact, compileArtifact(source, request, options, plan,
                                             sizes, device));
    Module module = artifact.module;
    module.reasons = explainPlan(summary, sizes, device, options, plan);
    module.artifact = std::make_shared<Artifact>(std::move(artifact));
    return module;
  };
  return planAndBuild(summary, sizes, device, options, build);
}

Result<std::vector<ArgumentInfo>>
tilejit::describeArguments(const KernelSource &source,
                           std::span<const std::optional<Argument>> known) {
  // A scalar tells the compiler nothing.
  std::vector<Argument> arguments;
  for (const std::optional<Argument> &argument : known)
    arguments.push_back(argument.value_or(0.0));
  TILEJIT_ASSIGN(request, makeRequest(source, arguments, Target::Reference));
  TILEJIT_ASSIGN(summary, jit::summarize(request));
  const std::vector<Parameter> &parameters = summary.signature.parameters;

  Sizes sizes;
  sizes.fill(-1);
  for (size_t index = arguments.size(); index-- > 0;)
    if (const auto *view = std::get_if<View>(&arguments[index]);
        view && view->rank == std::ssize(parameters[index].shape))
      for (int axis = 0; axis < view->rank; ++axis)
        if (int size = parameters[index].shape[axis].sizeIndex; size >= 0)
          sizes[size] = view->shape[axis];

  std::vector<ArgumentInfo> infos;
  for (const Parameter &parameter : parameters) {
    infos.push_back({parameter.name, parameter.isView, parameter.isRead,
                     parameter.isWritten, parameter.type});
    for (const Extent &extent : parameter.shape)
      infos.back().shape.push_back(extent.get(sizes));
  }
  return infos;
}

Kernel::Kernel(Device device, std::shared_ptr<const Dispatcher> dispatcher)
    : device(std::move(device)), dispatcher(std::move(dispatcher)) {}

Result<Kernel> Kernel::prepare(const Device &device, const KernelSource &source,
                               std::span<const Argument> arguments,
                               const PlanOptions &options) {
  TILEJIT_ASSIGN(dispatcher,
                 device.state->kernels.get(device, source, arguments, options,
                                           *device.cache));
  return Kernel(device, dispatcher);
}

Result<size_t>
Kernel::getWorkspaceBytes(std::span<const Argument> arguments) const {
  return dispatcher->getWorkspaceBytes(arguments);
}

Status Kernel::launch(std::span<const Argument> arguments,
                      const LaunchResources &resources) const {
  return dispatcher->launch(arguments, device.getPartition(), resources);
}

Status Kernel::run(std::span<const Argument> arguments) const {
  TILEJIT_ASSIGN(byteCount, getWorkspaceBytes(arguments));
  TILEJIT_ASSIGN(workspace, device.allocate(byteCount));
  TILEJIT_TRY(launch(arguments, {{}, workspace.data(), workspace.size()}));
  return device.synchronize();
}

Result<Kernel> Kernel::withPartition(const PartitionOptions &options) const {
  TILEJIT_ASSIGN(handle, device.withPartition(options));
  return Kernel(std::move(handle), dispatcher);
}

Result<std::vector<Share>>
Kernel::getShares(std::span<const Argument> arguments) const {
  return dispatcher->getShares(arguments, device.getPartition());
}

bool Kernel::writes(size_t argument) const {
  const Signature &signature = dispatcher->getArtifact().signature;
  return argument < signature.getArgumentCount() &&
         signature.parameters[argument].isWritten;
}

const Module &Kernel::getModule() const {
  return dispatcher->getArtifact().module;
}
