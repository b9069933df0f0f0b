; RUN: llc-22 -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 -o - %s
;
; wrong-code/si-lower-wwm-copies/lost-value
; LLVM 23.1.4: the same.
; LLVM 22.1.8: in f, from si-lower-wwm-copies on: byte 8 of operand 4 is not what the input reads there
;   output:       bb.0: dead $sgpr30_sgpr31 = SI_CALL killed $sgpr4_sgpr5, &"@ext", clobbers(...), implicit $sgpr0_sgpr1_sgpr2_sgpr3, implicit killed $vgpr0, implicit-def dead $vgpr0
;   input:        bb.0: $sgpr30_sgpr31 = SI_CALL %12, &"@ext", clobbers(...), implicit $sgpr0_sgpr1_sgpr2_sgpr3, implicit $vgpr0, implicit-def $vgpr0
;   written by:   bb.0: $sgpr0_sgpr1_sgpr2_sgpr3 = COPY $sgpr40_sgpr41_sgpr42_sgpr43
;   taken from:   bb.0: $sgpr42_sgpr43 = S_OR_SAVEEXEC_B64 -1, implicit-def $exec, implicit-def dead $scc, implicit $exec
;   wanted from:  bb.0: %13:sgpr_128 = COPY $sgpr40_sgpr41_sgpr42_sgpr43
;   lane 0 ran:   bb.0
; In all lanes, a value is still needed, but the register that is read for it has been overwritten, or has never been given it.
; LLVM's verifiers accept it.
declare amdgpu_gfx i32 @ext(i32)
define amdgpu_ps void @f(<2 x i32> inreg %s0) "amdgpu-num-vgpr"="8" "amdgpu-num-sgpr"="49" {
entry:
  call void asm sideeffect "; use $0", "s"(<2 x i32> zeroinitializer)
  %v6 = call amdgpu_gfx i32 @ext(i32 zeroinitializer)
  %s11 = call i32 asm sideeffect "; def $0", "=s"()
  br label %loop20
loop20:
  %v26 = call amdgpu_gfx i32 @ext(i32 zeroinitializer)
  call void asm sideeffect "; busy", "~{s[4:5]},~{s[6:7]},~{s[8:9]},~{s[10:11]},~{s[12:13]},~{s[14:15]},~{s[16:17]},~{s[18:19]},~{s[20:21]},~{s[22:23]},~{s[24:25]},~{s[26:27]},~{s[28:29]}"()
  %s41 = icmp ne i32 %s11, 0
  br i1 %s41, label %loop20, label %done21
done21:
  %v52 = call i32 asm sideeffect "; def $0 from $1", "=v,s"(<2 x i32> %s0)
  ret void
}
