; RUN: llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -o - %s
;
; wrong-code/greedy/move-misses-lane
; LLVM 23.1.4: the same.
; LLVM 22.1.8: in f, from greedy,2 on: byte 0 of operand 12 is not what the input reads there, in lane 6
;   output:       bb.6: dead $sgpr30_sgpr31 = SI_CALL killed $sgpr16_sgpr17, &"@ext", clobbers(...), implicit $sgpr4_sgpr5, implicit $sgpr6_sgpr7, implicit $sgpr8_sgpr9, implicit $sgpr10_sgpr11, implicit $sgpr12, implicit $sgpr13, implicit $sgpr14, implicit undef $sgpr15, implicit $vgpr31, implicit $sgpr0_sgpr1_sgpr2_sgpr3, implicit $vgpr0, implicit-def dead $vgpr0
;   input:        bb.6: $sgpr30_sgpr31 = SI_CALL %32, &"@ext", clobbers(...), implicit $sgpr4_sgpr5, implicit $sgpr6_sgpr7, implicit $sgpr8_sgpr9, implicit $sgpr10_sgpr11, implicit $sgpr12, implicit $sgpr13, implicit $sgpr14, implicit $sgpr15, implicit $vgpr31, implicit $sgpr0_sgpr1_sgpr2_sgpr3, implicit $vgpr0, implicit-def $vgpr0
;   written by:   bb.6: $vgpr31 = COPY $vgpr0
;   taken from:   bb.2: $vgpr0 = SI_SPILL_AV32_RESTORE %stack.1, $sgpr32, 0, implicit $exec
;   taken from:   bb.1: SI_SPILL_AV32_SAVE $vgpr1, %stack.1, $sgpr32, 0, implicit $exec
;   taken from:   bb.0: INLINEASM &"\3B def $0", 1, 1245194, def $vgpr1
;   missed by:    bb.5: $vgpr0 = SI_SPILL_AV32_RESTORE %stack.0, $sgpr32, 0, implicit $exec
;   wanted from:  bb.0: %3:vgpr_32 = COPY $vgpr0
;   lane 6 ran:   bb.0 bb.1 bb.2 bb.3 (off) bb.5 (off) bb.6
; The instruction that should bring the value runs while lane 6 is off. When lane 6 is on again, it reads what was there before.
; LLVM's verifiers accept it.
declare i32 @ext(i32)
define amdgpu_kernel void @f(i32 %s0) "amdgpu-num-vgpr"="24" {
entry:
  %v18 = call i32 asm sideeffect "; def $0", "=v"()
  %v24 = icmp slt i32 %v18, 11
  br i1 %v24, label %then27, label %join28
then27:
  %v30 = call i32 @ext(i32 %v18)
  %s33 = icmp slt i32 %s0, 20
  br i1 %s33, label %join37, label %else38
else38:
  %v44 = icmp slt i32 %v18, 12
  br i1 %v44, label %then46, label %join47
then46:
  %v49 = call i32 asm sideeffect "; def $0", "=v"()
  br label %join47
join47:
  br label %join37
join37:
  br label %join28
join28:
  %v52 = call i32 @ext(i32 zeroinitializer)
  ret void
}
