// first[place] = 1 and second[place] = 2
!Vector = !tile.view<N x i32>

tile.kernel @mark<N: size>(%first: !Vector, %second: !Vector, %place: i8) {
  tile.for_tiles (%i) over [1] step [1] {
    %at = tile.convert %place : i8 to index
    %one = tile.constant 1 : i32
    %two = tile.constant 2 : i32
    tile.store %one, %first[%at] unchecked : i32, !Vector
    tile.store %two, %second[%at] unchecked : i32, !Vector
  }
}
