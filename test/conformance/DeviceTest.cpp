#include "DeviceTest.h"

#include <algorithm>
#include <cmath>
#include <map>

using namespace tilejit;

static bool hasCudaDevice() {
  static const DeviceList list = listDevices();
  return std::ranges::count(list.devices, "cuda:0", &DeviceDescription::id) > 0;
}

void DeviceTest::SetUp() {
  if (isCuda() && !hasCudaDevice())
    GTEST_SKIP() << "there is no CUDA device";
  // A device keeps its kernels, so the tests share it. It is never destroyed,
  // since its driver may shut down first.
  static auto &opened = *new std::map<std::string, Result<Device>>;
  if (!opened.contains(GetParam()))
    opened.emplace(GetParam(), Device::open(GetParam()));
  ASSERT_ASSIGN(found, opened.at(GetParam()));
  device = found;
}

static double readSetting(const char *name) {
  const char *text = std::getenv(name);
  if (!text)
    return 1;
  char *end = nullptr;
  double value = std::strtod(text, &end);
  bool isValid = end != text && *end == 0 && value >= 0 && value < 0x1p53;
  EXPECT_TRUE(isValid) << name << " must be a number, not '" << text << "'";
  return isValid ? value : 1;
}

void tilejit::forEachSeed(int usualCount,
                          const std::function<void(uint64_t)> &body) {
  uint64_t seed = readSetting("TILEJIT_TEST_SEED");
  int64_t count = std::ceil(usualCount * readSetting("TILEJIT_TEST_SCALE"));
  for (int64_t index = 0; index < count; ++index) {
    SCOPED_TRACE(testing::Message()
                 << "TILEJIT_TEST_SEED=" << seed << ", case " << index);
    body((seed << 32) + index);
  }
}

static std::string getSuffix(const testing::TestParamInfo<std::string> &info) {
  std::string name = info.param;
  std::erase(name, ':');
  std::ranges::replace(name, '/', '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(, DeviceTest,
                         testing::Values("ze:0", "cuda:0", "cuda:0/sm_80"),
                         getSuffix);
INSTANTIATE_TEST_SUITE_P(, KernelTest,
                         testing::Values("reference", "ze:0", "cuda:0",
                                         "cuda:0/sm_80"),
                         getSuffix);
