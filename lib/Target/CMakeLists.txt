tilejit_tablegen(tilejit_spirv_generated SPIRV/Passes.td
  Target/SPIRV/Passes.h.inc "-gen-pass-decls$<SEMICOLON>-name=TileSPIRV")
tilejit_add_room(tilejit_spirv HOLDS_IR
  SOURCES SPIRV/Builtins.cpp SPIRV/ConvertToSPIRV.cpp SPIRV/Emit.cpp
          SPIRV/LaneOps.cpp SPIRV/Workarounds.cpp SPIRV/Xe/AnchorProducts.cpp
          SPIRV/Xe/Blocks.cpp SPIRV/Xe/Schedule.cpp
          SPIRV/Xe/Select.cpp SPIRV/Xe/SelectBlocks.cpp
          SPIRV/Xe/SelectProducts.cpp SPIRV/Xe/SinkLoads.cpp
          SPIRV/Xe/Strips.cpp
  USES tilejit_transforms MLIRArithToSPIRV MLIRControlFlowToSPIRV
       MLIRFuncToSPIRV MLIRSPIRVSerialization
       MLIRTransforms SPIRV-Tools)
add_dependencies(tilejit_spirv tilejit_spirv_generated)

tilejit_tablegen(tilejit_ptx_generated PTX/Passes.td
  Target/PTX/Passes.h.inc "-gen-pass-decls$<SEMICOLON>-name=TilePTX")
tilejit_add_room(tilejit_ptx HOLDS_IR
  SOURCES PTX/AnchorProducts.cpp PTX/ConvertToLLVM.cpp PTX/CopyRing.cpp PTX/Emit.cpp
          PTX/ExpandMath.cpp PTX/Fragments.cpp PTX/GatherRing.cpp PTX/LeaveRunning.cpp
          PTX/Roles.cpp PTX/Schedule.cpp PTX/Select.cpp
          PTX/SelectConversions.cpp PTX/SelectCopies.cpp
          PTX/SelectParcels.cpp PTX/SelectProducts.cpp PTX/SelectStores.cpp PTX/Streams.cpp PTX/TakeTurns.cpp
          PTX/SinkEpilogue.cpp PTX/Spread.cpp PTX/StageResult.cpp
          PTX/Workarounds.cpp
  USES tilejit_transforms MLIRArithToLLVM MLIRBuiltinToLLVMIRTranslation
       MLIRControlFlowToLLVM MLIRFuncToLLVM MLIRLLVMToLLVMIRTranslation
       MLIRTransforms LLVMNVPTXCodeGen LLVMNVPTXDesc
       LLVMNVPTXInfo LLVMFrontendOpenMP)
add_dependencies(tilejit_ptx tilejit_ptx_generated)
