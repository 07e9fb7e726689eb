// What the CPU device presents under each of its settings.

#include "CpuDevice.h"
#include "Runtime/LevelZero/Extensions.h"
#include "Support/Errors.h"
#include "Support/SharedLibrary.h"
#include "TestModule.h"

#include <level_zero/ze_ddi.h>

namespace tilejit::level_zero {
namespace {

using testing::ElementsAre;

ze_device_properties_t getProperties(ze_device_handle_t device,
                                     void *chain = nullptr) {
  ze_device_properties_t properties = {ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES,
                                       chain};
  EXPECT_EQ(RAW_ZE(zeDeviceGetProperties)(device, &properties),
            ZE_RESULT_SUCCESS);
  return properties;
}

std::vector<uint32_t> getUnits(const std::vector<ze_device_handle_t> &devices) {
  std::vector<uint32_t> units;
  for (ze_device_handle_t device : devices) {
    const ze_device_properties_t properties = getProperties(device);
    units.push_back(properties.numSlices * properties.numSubslicesPerSlice);
  }
  return units;
}

/// Asks the driver itself, since Debian 12's loader lacks the call.
ze_device_handle_t getRoot(ze_device_handle_t device) {
  ze_pfnGetDeviceProcAddrTable_t fillTable = nullptr;
  EXPECT_TRUE(SharedLibrary::open(std::getenv("ZE_ENABLE_ALT_DRIVERS"))
                  ->find("zeGetDeviceProcAddrTable", fillTable));
  ze_device_dditable_t table = {};
  EXPECT_EQ(fillTable(ZE_API_VERSION_CURRENT, &table), ZE_RESULT_SUCCESS);
  ze_device_handle_t root = device;
  EXPECT_EQ(table.pfnGetRootDevice(device, &root), ZE_RESULT_SUCCESS);
  return root;
}

bool isSubDevice(ze_device_handle_t device) {
  return getProperties(device).flags & ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE;
}

TEST(Settings, CompositeListsTheRoot) {
  for (const char *hierarchy : {"COMPOSITE", "", "flat"}) {
    const CpuDevice cpu("units=5,2,1", hierarchy);
    const auto devices = cpu.getDevices();
    ASSERT_THAT(getUnits(devices), ElementsAre(8));
    EXPECT_EQ(getRoot(devices[0]), nullptr);
    const auto parts = getSubDevices(devices[0]);
    ASSERT_THAT(getUnits(parts), ElementsAre(5, 2, 1));
    EXPECT_EQ(getRoot(parts[2]), devices[0]);
    EXPECT_TRUE(isSubDevice(parts[2]));
  }
}

TEST(Settings, FlatHidesTheRoot) {
  const CpuDevice cpu("units=5,2,1", "FLAT");
  const auto devices = cpu.getDevices();
  ASSERT_THAT(getUnits(devices), ElementsAre(5, 2, 1));
  EXPECT_EQ(getRoot(devices[1]), nullptr);
  EXPECT_FALSE(isSubDevice(devices[1]));
  EXPECT_TRUE(getSubDevices(devices[1]).empty());
}

TEST(Settings, CombinedLeadsBackToTheRoot) {
  const CpuDevice cpu("units=5,2,1", "COMBINED");
  const auto devices = cpu.getDevices();
  ASSERT_THAT(getUnits(devices), ElementsAre(5, 2, 1));
  EXPECT_TRUE(isSubDevice(devices[1]));
  ASSERT_NE(getRoot(devices[1]), nullptr);
  EXPECT_EQ(getSubDevices(getRoot(devices[1])), devices);
}

TEST(Settings, ThereAreZeroToFourSubDevices) {
  for (size_t count = 0; count <= 4; ++count) {
    const std::string settings = fmt::format("sub-devices={}", count);
    EXPECT_EQ(getSubDevices(CpuDevice(settings).getDevices().at(0)).size(),
              count);
    EXPECT_EQ(CpuDevice(settings, "FLAT").getDevices().size(),
              std::max<size_t>(count, 1));
  }
}

TEST(Settings, EachGpuReportsWhatIntelsDriverDoes) {
  struct Gpu {
    std::string key;
    size_t devices;
    uint32_t id, ip, engines, subgroupSizes, sharedKiB, blockIo;
    bool hasF64;
  };
  for (const Gpu &gpu :
       {Gpu{"pvc", 2, 0x0bd5, 0x030f0007, 512, 2, 128, 3, true},
        Gpu{"bmg", 1, 0xe20b, 0x05004000, 160, 2, 128, 3, true},
        Gpu{"lnl", 1, 0x64a0, 0x05010004, 64, 2, 128, 3, true},
        Gpu{"dg2", 1, 0x56a0, 0x030dc008, 512, 3, 64, 0, false}}) {
    SCOPED_TRACE(gpu.key);
    const CpuDevice cpu("identity=" + gpu.key);
    const auto devices = cpu.getDevices();
    ASSERT_EQ(devices.size(), gpu.devices);

    FlagsQuery blockIo = {kBlockIoQuery};
    ze_device_ip_version_ext_t ip = {ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT,
                                     &blockIo};
    const ze_device_properties_t device = getProperties(devices[0], &ip);
    EXPECT_EQ(device.type, ZE_DEVICE_TYPE_GPU);
    EXPECT_EQ(device.vendorId, kIntelVendorId);
    EXPECT_EQ(device.deviceId, gpu.id);
    EXPECT_EQ(getUnits(devices)[0] * device.numEUsPerSubslice, gpu.engines);
    EXPECT_EQ(ip.ipVersion, gpu.ip);
    EXPECT_EQ(blockIo.flags, gpu.blockIo);

    ze_device_compute_properties_t compute = {
        ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
    RAW_ZE(zeDeviceGetComputeProperties)(devices[0], &compute);
    EXPECT_EQ(compute.numSubGroupSizes, gpu.subgroupSizes);
    EXPECT_EQ(compute.maxSharedLocalMemory, gpu.sharedKiB << 10);

    FlagsQuery dotProduct = {kDotProductQuery};
    ze_device_module_properties_t modules = {
        ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES, &dotProduct};
    RAW_ZE(zeDeviceGetModuleProperties)(devices[0], &modules);
    EXPECT_EQ((modules.flags & ZE_DEVICE_MODULE_FLAG_FP64) != 0, gpu.hasF64);
    EXPECT_TRUE(dotProduct.flags & kDpasFlag);
  }
}

TEST(Settings, BadOnesAreNamed) {
  for (auto [settings, words] :
       {std::pair{"identity=h100", "'identity=h100' of TILEJIT_CPU_DEVICE, "
                                   "expected one of cpu pvc bmg lnl dg2"},
        {"sub-devices=5", "expected a number from 0 to 4"},
        {"sub-devices", "expected a number from 0 to 4"},
        {"units=2,0", "expected a number from 1 to 4096"},
        {"units=2,", "expected a number from 1 to 4096"},
        {"units=1,1,1,1,1", "expected at most 4 sub-devices"},
        {"units=1,1 sub-devices=3", "3 sub-devices, but gives units for 2"},
        {"peers=1", "expected yes or no"},
        {"fault=lost", "expected memory:N, build:N or lost:N"},
        {"fault=lost:0", "expected a number from 1"},
        {"pvc", "expected identity="}}) {
    const CpuDevice cpu(settings);
    const auto backend = open("ze:0");
    ASSERT_FALSE(backend) << settings;
    EXPECT_THAT(backend.error().message, testing::HasSubstr(words));
  }
}

/// A module with one empty kernel, `k`, which declares `import` if it is given.
std::string makeModule(int subgroupSize, const std::string &import = "") {
  return assemble(fmt::format(
      R"(OpCapability Addresses
         OpCapability Kernel
         OpCapability Linkage
         OpCapability SubgroupDispatch
         OpMemoryModel Physical64 OpenCL
         OpEntryPoint Kernel %k "k"
         OpExecutionMode %k SubgroupSize {}
         {}
         %void = OpTypeVoid
         %type = OpTypeFunction %void
         {}
         %k = OpFunction %void None %type
         %entry = OpLabel
         OpReturn
         OpFunctionEnd)",
      subgroupSize,
      import.empty()
          ? ""
          : "OpDecorate %f LinkageAttributes \"" + import + "\" Import",
      import.empty() ? "" : "%f = OpFunction %void None %type OpFunctionEnd"));
}

TEST(Settings, Dg2RefusesMatrixAndBlockBuiltIns) {
  const CpuDevice cpu("identity=dg2");
  auto backend = open("ze:0");
  ASSERT_OK(backend);
  for (const std::string name :
       {"_Z38intel_sub_group_f16_f16_matrix_mad_k16Dv8_sDv8_iDv8_f",
        "_Z45intel_sub_group_2d_block_prefetch_16b_8r16x2cPU3AS1viiiDv2_i"})
    expectError((*backend)->load({.module = {.code = makeModule(16, name)}}),
                ErrorCode::DriverFailure, name + "', but dg2 has neither");
}

TEST(Settings, LargeRegistersHalveTheWorkgroup) {
  const CpuDevice cpu("identity=bmg");
  auto backend = open("ze:0");
  ASSERT_OK(backend);
  auto load = [&](const char *flags, int subgroupSize, int workgroupSize) {
    return (*backend)->load(
        {.module = {.code = makeModule(subgroupSize), .buildFlags = flags},
         .entries = {{.name = "k", .workgroupSize = workgroupSize}}});
  };
  constexpr const char *kLarge = "-ze-opt-large-register-file";
  ASSERT_OK(load("", 16, 1024));
  ASSERT_OK(load(kLarge, 16, 512));
  ASSERT_OK(load(kLarge, 32, 1024));
  const auto refused = load(kLarge, 16, 528);
  ASSERT_FALSE(refused);
  EXPECT_THAT(refused.error().message, testing::HasSubstr("512"));
}

} // namespace
} // namespace tilejit::level_zero
