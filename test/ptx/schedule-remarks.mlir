// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-ptx-anchor-products \
// RUN:   --tile-assign-distributions --tile-ptx-schedule

#warp = #tile.plan<sm_80, subgroups = 1, subgroup_size = 32, shared_limit = 65536>

tile.kernel @single_precision() attributes {plan = #warp} {
  tile.for_tiles (%i) over [256] step [64] {
    %a = tile.iota 0 : !tile.tile<16x16xf32>
    // expected-remark @below {{no matrix instructions: they sum products of f16 or bf16 in f32}}
    %b = tile.mma %a, %a, %a : !tile.tile<16x16xf32>, !tile.tile<16x16xf32>, !tile.tile<16x16xf32>
  }
}

// -----

#warp = #tile.plan<sm_80, subgroups = 1, subgroup_size = 32, shared_limit = 65536>

tile.kernel @odd_shape() attributes {plan = #warp} {
  tile.for_tiles (%i) over [256] step [64] {
    %a = tile.iota 0 : !tile.tile<8x8xf16>
    %sum = tile.iota 0 : !tile.tile<8x8xf32>
    // expected-remark @below {{no matrix instructions: they need a tile shape that is a multiple of 16x8x16}}
    %b = tile.mma %a, %a, %sum : !tile.tile<8x8xf16>, !tile.tile<8x8xf16>, !tile.tile<8x8xf32>
  }
}

// -----

#warp = #tile.plan<sm_80, subgroups = 1, subgroup_size = 32, shared_limit = 65536>

!Factor = !tile.tile<16x16xf16>
!Sum = !tile.tile<16x16xf32, #tile.dist<[16 lane0], [2 lane1, 8 reg0]>>

tile.kernel @distribution_of_the_user() attributes {plan = #warp} {
  tile.for_tiles (%i) over [256] step [64] {
    %a = tile.iota 0 : !Factor
    %sum = tile.iota 0 : !Sum
    // expected-remark @below {{no matrix instructions: the accumulator's distribution is not made of their fragments}}
    %b = tile.mma %a, %a, %sum : !Factor, !Factor, !Sum
  }
}

// -----

#hopper = #tile.plan<sm_90a, subgroups = 4, subgroup_size = 32, shared_limit = 232448, stages = 2>

tile.kernel @too_few_rows() attributes {plan = #hopper} {
  tile.for_tiles (%i) over [256] step [64] {
    %a = tile.iota 0 : !tile.tile<32x32xf16>
    %sum = tile.iota 0 : !tile.tile<32x32xf32>
    // expected-remark @below {{multiplied by mma.sync; wgmma needs 64 whole rows of up to 256 columns for each four subgroups}}
    %b = tile.mma %a, %a, %sum : !tile.tile<32x32xf16>, !tile.tile<32x32xf16>, !tile.tile<32x32xf32>
  }
}

// -----

#hopper = #tile.plan<sm_90a, subgroups = 4, subgroup_size = 32, shared_limit = 232448, stages = 2>
!Halves = !tile.view<256x256xf16, contiguous 1, align 16, line 8>

!Factor = !tile.tile<64x64xf16>
!Sum = !tile.tile<64x64xf32>

tile.kernel @operands_that_tma_cannot_fetch(%x: !Halves, %loose: !tile.view<256x256xf16>, %fill: f16)
    attributes {plan = #hopper} {
  tile.for_tiles (%i) over [256] step [64] {
    %zeros = tile.constant 0 : !Sum
    %places = tile.iota 0 : !tile.tile<128xindex>
    %row = tile.reduce max %places along 0 : !tile.tile<128xindex> to index
    scf.for %k = %i to %i step %i {
      // expected-remark @below {{no TMA for this operand: it is not the window of one of the fold's iterators}}
      %plain = tile.load %x[%k, %i] : !Halves -> !Factor
      // expected-remark @below {{no TMA for this operand: its elements are needed in registers too}}
      %reused = tile.load %x[%k, %i] {ahead} : !Halves -> !Factor
      %negated = tile.neg %reused : !Factor
      // expected-remark @below {{multiplied by wgmma}}
      %first = tile.mma %plain, %reused, %zeros : !Factor, !Factor, !Sum

      // expected-remark @below {{no TMA for this operand: its lines are not known to be contiguous and aligned to 16 bytes}}
      %unaligned = tile.load %loose[%k, %i] {ahead} : !tile.view<256x256xf16> -> !Factor
      // expected-remark @below {{no TMA for this operand: its fill is not 0}}
      %filled = tile.load %x[%k, %i] fill %fill {ahead} : !Halves -> !Factor
      // expected-remark @below {{multiplied by wgmma}}
      %second = tile.mma %unaligned, %filled, %first : !Factor, !Factor, !Sum

      // expected-remark @below {{no TMA for this operand: its origin is not plain scalar arithmetic}}
      %computed = tile.load %x[%row, %i] {ahead} : !Halves -> !Factor
      // expected-remark @below {{no TMA for this operand: its lines are not a multiple of 32 bytes}}
      %narrow = tile.load %x[%k, %i] {ahead} : !Halves -> !tile.tile<64x8xf16>
      %thin = tile.constant 0 : !tile.tile<64x8xf32>
      // expected-remark @below {{multiplied by wgmma}}
      %third = tile.mma %computed, %narrow, %thin : !Factor, !tile.tile<64x8xf16>, !tile.tile<64x8xf32>
    }
  }
}

// -----

!Halves = !tile.view<256x256xf16, contiguous 1, align 16, line 8>

!Factor = !tile.tile<64x64xf16>
!Sum = !tile.tile<64x64xf32>
#cluster = #tile.plan<sm_90a, subgroups = 4, subgroup_size = 32, shared_limit = 232448, stages = 2, cluster = 2>

tile.kernel @nothing_shared_and_unaligned_result(%x: !Halves, %y: !tile.view<256x256xf16>)
    attributes {plan = #cluster} {
  tile.for_tiles (%i) over [256] step [64] {
    %zeros = tile.constant 0 : !Sum
    // expected-remark @below {{TMA fetches 2 operands through a ring of 2 stages}}
    // expected-remark @below {{no clusters: neighbours along axis 0 share no operand}}
    %sum = scf.for %k = %i to %i step %i iter_args(%acc = %zeros) -> !Sum {
      %row = arith.addi %i, %k : index
      %left = tile.load %x[%row, %i] {ahead} : !Halves -> !Factor
      %right = tile.load %x[%row, %i] {ahead} : !Halves -> !Factor
      // expected-remark @below {{multiplied by wgmma}}
      %next = tile.mma %left, %right, %acc : !Factor, !Factor, !Sum
      scf.yield %next : !Sum
    }
    %result = tile.convert %sum : !Sum to !Factor
    // expected-remark @below {{no TMA for this store}}
    tile.store %result, %y[%i, %i] : !Factor, !tile.view<256x256xf16>
  }
}

// -----

!Halves = !tile.view<256x256xf16, contiguous 1, align 16, line 8>

!Left = !tile.tile<192x16xf16>
!Right = !tile.tile<16x256xf16>
!Sum = !tile.tile<192x256xf32>
#full = #tile.plan<sm_90a, subgroups = 12, subgroup_size = 32, shared_limit = 232448>

tile.kernel @accumulator_takes_all_registers(%x: !Halves) attributes {plan = #full} {
  tile.for_tiles (%i) over [256] step [64] {
    %zeros = tile.constant 0 : !Sum
    scf.for %k = %i to %i step %i {
      %left = tile.load %x[%k, %i] {ahead} : !Halves -> !Left
      %right = tile.load %x[%k, %i] {ahead} : !Halves -> !Right
      // expected-remark @below {{multiplied by wgmma}}
      // expected-remark @below {{no TMA: no registers are left for a producer}}
      %sum = tile.mma %left, %right, %zeros : !Left, !Right, !Sum
    }
  }
}

// -----

!Halves = !tile.view<256x256xf16, contiguous 1, align 16, line 8>
!Columns = !tile.view<256x256xf16, contiguous 0, align 16, line 8>
!Factor = !tile.tile<64x64xf16>
!Sum = !tile.tile<64x64xf32>
#relay = #tile.plan<sm_90a, subgroups = 4, subgroup_size = 32, shared_limit = 232448, stages = 2, relay = 4>

tile.kernel @cut_lines_and_loop_of_its_own_length(%x: !Halves, %y: !Columns) attributes {plan = #relay} {
  tile.for_tiles (%i) over [256] step [64] {
    %zeros = tile.constant 0 : !Sum
    // expected-remark @below {{TMA fetches 1 operands}}
    // expected-remark @below {{no relay: it takes an unsplit loop}}
    %sum = scf.for %k = %i to %i step %i iter_args(%acc = %zeros) -> !Sum {
      %left = tile.load %x[%k, %i] {ahead} : !Halves -> !Factor
      // expected-remark @below {{no TMA for this operand: 'until' cuts its lines}}
      %right = tile.load %y[%i, %k] until %i {ahead} : !Columns -> !Factor
      // expected-remark @below {{multiplied by wgmma}}
      %next = tile.mma %left, %right, %acc : !Factor, !Factor, !Sum
      scf.yield %next : !Sum
    }
  }
}
