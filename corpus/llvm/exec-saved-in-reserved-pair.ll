; RUN: llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 -o - %s
;
; constraint/si-lower-wwm-copies/reserved
; LLVM 23.1.4: the same.
; LLVM 22.1.8: in f, from si-lower-wwm-copies on: $sgpr40_sgpr41 is reserved
;   output:       bb.0: $sgpr40_sgpr41 = S_MOV_B64 killed $exec
declare i32 @ext(i32)
define amdgpu_kernel void @f(<2 x i32> %s0, <2 x i32> %s1, <2 x i32> %s2) "amdgpu-num-vgpr"="11" "amdgpu-num-sgpr"="49" {
entry:
  %v5 = call i32 @ext(i32 zeroinitializer)
  %v6 = call i32 asm sideeffect "; def $0", "={v1}"()
  %s10 = extractelement <2 x i32> %s0, i32 1
  %v14 = call i32 @ext(i32 %s10)
  %v17 = call i32 @ext(i32 %v14)
  %v19 = icmp slt i32 %v6, 28
  br i1 %v19, label %then23, label %join24
then23:
  %s33 = call i32 asm sideeffect "; def $0 from $1", "=s,0"(i32 %s10)
  br label %join24
join24:
  call void asm sideeffect "; use $0", "s"(<2 x i32> %s0)
  call void asm sideeffect "; use $0", "s"(<2 x i32> %s2)
  ret void
}
