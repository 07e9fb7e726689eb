// y = factor * x
!In = !tile.view<N x T>
!Out = !tile.view<N x T>
!Part = !tile.tile<16 x T>
!Wide = !tile.tile<16xf32>

tile.kernel @scale<T: type, N: size>(%x: !In, %factor: f32, %y: !Out) {
  tile.for_tiles (%i) over [N] step [16] {
    %part = tile.load %x[%i] : !In -> !Part
    %wide = tile.convert %part : !Part to !Wide
    %factors = tile.splat %factor : !Wide
    %scaled = tile.mul %wide, %factors : !Wide
    %out = tile.convert %scaled : !Wide to !Part
    tile.store %out, %y[%i] : !Part, !Out
  }
}
