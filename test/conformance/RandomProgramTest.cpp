#include "ProgramBuilder.h"

using namespace tilejit;

static Result<Module> run(const Device &device, const Program &program,
                          std::deque<HostArray> &arrays) {
  std::vector<HostArgument> arguments;
  arguments.reserve(arrays.size());
  for (HostArray &array : arrays)
    arguments.emplace_back(&array);
  PlanOptions options = program.options;
  if (program.pinsThreads)
    options.subgroups = program.threads / device.getDescription().subgroupSize;
  return runKernel(device, {program.text}, arguments, options);
}

TEST_P(DeviceTest, RandomProgramsAgreeWithTheInterpreter) {
  int agreed = 0;
  int count = 0;
  forEachSeed(isCuda() ? 100 : 40, [&](uint64_t seed) {
    Program program = generateProgram(seed);
    SCOPED_TRACE(fmt::format("{} threads\n{}", program.threads, program.text));
    ++count;
    std::deque<HostArray> expected = program.arrays;
    ASSERT_ASSIGN(reference, Device::open("reference"));
    ASSERT_TRUE(succeeds(run(reference, program, expected)));
    Result<Module> module = run(getDevice(), program, program.arrays);
    if (!module && module.error().code == ErrorCode::Unsupported)
      return;
    ASSERT_TRUE(succeeds(module));
    for (size_t index = 0; index < expected.size(); ++index)
      ASSERT_TRUE(program.arrays[index].equals(expected[index]))
          << "in %a" << index << " with " << module->plan;
    ++agreed;
  });
  fmt::print("{} of {} programs agreed\n", agreed, count);
  // The rest were too large for the device, or have failed above.
  EXPECT_GE(agreed, count * 9 / 10);
}
