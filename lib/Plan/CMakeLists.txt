tilejit_add_room(tilejit_plan
  SOURCES MemoryBound.cpp OperandClass.cpp Planner.cpp PlanText.cpp Product.cpp
          Signature.cpp Target.cpp
  USES tilejit_support)
