; RUN: llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 -mattr=+real-true16,+wavefrontsize64 -o - %s
;
; crash/si-pre-allocate-wwm-regs/Segmentation-fault
; LLVM 23.1.4: the same.
; LLVM 22.1.8: llc fails in si-pre-allocate-wwm-regs: Segmentation fault
; Varies from run to run: llc reads past the allocation order, and goes on with what it finds there.
define amdgpu_kernel void @f() "amdgpu-num-vgpr"="13" {
entry:
  %v10 = call ptr asm sideeffect "; def $0", "=v"()
  %v11 = call i32 %v10(i32 zeroinitializer)
  %w15 = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 zeroinitializer, i32 273, i32 15, i32 15, i1 false)
  %v16 = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %w15)
  call void asm sideeffect "; use $0", "v"(i32 %v16)
  ret void
}
