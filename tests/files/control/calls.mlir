// passes: inline
// run: @fourth(3) -> 81
func.func @fourth(%x: i32) -> i32 {
  %0 = call @square(%x) : (i32) -> i32
  %1 = call @square(%0) : (i32) -> i32
  return %1 : i32
}

func.func private @square(%x: i32) -> i32 {
  %0 = arith.muli %x, %x : i32
  return %0 : i32
}

// -----

// passes: inline
// unchanged
// run: @factorial(5) -> 120
func.func @factorial(%n: i32) -> i32 {
  %c1 = arith.constant 1 : i32
  %more = arith.cmpi sgt, %n, %c1 : i32
  %0 = scf.if %more -> i32 {
    %less = arith.subi %n, %c1 : i32
    %rest = func.call @factorial(%less) : (i32) -> i32
    %product = arith.muli %n, %rest : i32
    scf.yield %product : i32
  } else {
    scf.yield %c1 : i32
  }
  return %0 : i32
}

// -----

func.func private @printMemrefI32(tensor<*xi32>)

func.func private @describe(%x: tensor<*xi32>) -> (index, index) {
  %c0 = arith.constant 0 : index
  %rank = tensor.rank %x : tensor<*xi32>
  %rows = tensor.dim %x, %c0 : tensor<*xi32>
  return %rank, %rows : index, index
}

// run: @unranked(iota<3x2>) -> 2, 3
func.func @unranked(%x: tensor<?x2xi32>) -> (index, index) {
  %any = tensor.cast %x : tensor<?x2xi32> to tensor<*xi32>
  call @printMemrefI32(%any) : (tensor<*xi32>) -> ()
  %0:2 = call @describe(%any) : (tensor<*xi32>) -> (index, index)
  return %0#0, %0#1 : index, index
}

// run: @wrong_rank(iota) fails: but the type says
func.func @wrong_rank(%x: tensor<3x2xi32>) -> tensor<?xi32> {
  %any = tensor.cast %x : tensor<3x2xi32> to tensor<*xi32>
  %0 = tensor.cast %any : tensor<*xi32> to tensor<?xi32>
  return %0 : tensor<?xi32>
}
