// The roots are computed at compile time. The sum must not be written over them.
// run: @roots(random)
// run: @roots(iota)
func.func @roots(%x: tensor<8x8xf32>) -> (tensor<8x8xf32>, tensor<8x8xf32>) {
  %table = arith.constant dense<[
    [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0],
    [8.0, 9.0, 10.0, 11.0, 12.0, 13.0, 14.0, 15.0],
    [16.0, 17.0, 18.0, 19.0, 20.0, 21.0, 22.0, 23.0],
    [24.0, 25.0, 26.0, 27.0, 28.0, 29.0, 30.0, 31.0],
    [32.0, 33.0, 34.0, 35.0, 36.0, 37.0, 38.0, 39.0],
    [40.0, 41.0, 42.0, 43.0, 44.0, 45.0, 46.0, 47.0],
    [48.0, 49.0, 50.0, 51.0, 52.0, 53.0, 54.0, 55.0],
    [56.0, 57.0, 58.0, 59.0, 60.0, 61.0, 62.0, 63.0]]> : tensor<8x8xf32>
  %empty = tensor.empty() : tensor<8x8xf32>
  %transposed = linalg.transpose ins(%table : tensor<8x8xf32>) outs(%empty : tensor<8x8xf32>) permutation = [1, 0]
  %roots = math.sqrt %transposed : tensor<8x8xf32>
  %sum = linalg.add ins(%x, %roots : tensor<8x8xf32>, tensor<8x8xf32>) outs(%roots : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %sum, %roots : tensor<8x8xf32>, tensor<8x8xf32>
}

// -----

// A fault in work on constants belongs to the call.
// run: @quotients(iota) fails: division by zero
func.func @quotients(%x: tensor<64xi8>) -> tensor<64xi8> {
  %table = arith.constant dense<"0x000102030405060708090A0B0C0D0E0F101112131415161718191A1B1C1D1E1F202122232425262728292A2B2C2D2E2F303132333435363738393A3B3C3D3E3F"> : tensor<64xi8>
  %quotients = arith.divsi %table, %table : tensor<64xi8>
  %sum = arith.addi %x, %quotients : tensor<64xi8>
  return %sum : tensor<64xi8>
}

// -----

// run: @powers([-2.0, -0.0, 0.5]) -> [4.0, 0.0, 0.25], [-8.0, -0.0, 0.125]
func.func @powers(%x: tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>) {
  %two = arith.constant dense<2.0> : tensor<3xf32>
  %three = arith.constant dense<3> : tensor<3xi64>
  %squares = math.powf %x, %two : tensor<3xf32>
  %cubes = math.fpowi %x, %three : tensor<3xf32>, tensor<3xi64>
  return %squares, %cubes : tensor<3xf32>, tensor<3xf32>
}
