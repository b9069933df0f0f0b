; RUN: llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -global-isel -global-isel-abort=0 -o - %s
;
; wrong-code/greedy/move-above-exec-terminator
; LLVM 22.1.8: in f, from greedy,2 on: byte 0 of operand 3 is undefined, where the input has a value, in lane 0
;   output:       bb.4: INLINEASM &"\3B use $0", 1, 1245193, $vgpr0
;   input:        bb.5: INLINEASM &"\3B use $0", 1, 1245193, %10
;   written by:   bb.4: $vgpr0 = SI_SPILL_V32_RESTORE %stack.19, $sgpr32, 0, implicit $exec
;   taken from:   a slot that nothing has written in this lane
;   missed by:    bb.3: SI_SPILL_V32_SAVE $vgpr0, %stack.19, $sgpr32, 0, implicit $exec
;   wanted from:  bb.3: $sgpr30_sgpr31 = SI_CALL %45, 0, clobbers(...), implicit $vgpr0, implicit $sgpr0_sgpr1_sgpr2_sgpr3, implicit $sgpr4_sgpr5, implicit $sgpr6_sgpr7, implicit $sgpr8_sgpr9, implicit $sgpr10_sgpr11, implicit $sgpr12, implicit $sgpr13, implicit $sgpr14, implicit $sgpr15, implicit $vgpr31, implicit-def $vgpr0
;   lane 0 ran:   bb.0 bb.1 bb.2 bb.3 (off) bb.4
; The instruction that should bring the value runs while lane 0 is off. When lane 0 is on again, it reads what was there before.
; LLVM's verifiers accept it.
declare i32 @ext(i32)
define i32 @f() "amdgpu-num-vgpr"="10" {
entry:
  %v7 = call ptr asm sideeffect "; def $0", "=v"()
  %v8 = call i32 %v7(i32 zeroinitializer)
  %v9 = call i32 @ext(i32 zeroinitializer)
  call void asm sideeffect "; use $0", "v"(i32 %v8)
  ret i32 zeroinitializer
}
