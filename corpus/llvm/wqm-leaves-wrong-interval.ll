; RUN: llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -O0 -verify-machineinstrs -verify-coalescing -verify-regalloc -o - %s
;
; verifier/si-wqm/live-interval
; LLVM 23.1.4: the same.
; LLVM 22.1.8: LLVM's verifier objects to the work of si-wqm: Instruction ending live segment doesn't read the register
;   *** Bad machine code: Instruction ending live segment doesn't read the register ***
;   - function:    f
;   - instruction: 80B	dead %13:vgpr_32 = COPY %15:vgpr_32, implicit $exec
;   - liverange:   [32r,80r:0) 0@32r
;   - v. register: %14
; With the verifiers off, the output is right.
define amdgpu_kernel void @f() {
entry:
  %w31 = call i32 @llvm.amdgcn.set.inactive.i32(i32 zeroinitializer, i32 0)
  br label %loop44
loop44:
  br i1 zeroinitializer, label %loop44, label %done45
done45:
  %v35 = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %w31)
  ret void
}
