; RUN: llc-22 -mtriple=amdgcn-amd-amdpal -mcpu=gfx1200 -verify-machineinstrs -verify-coalescing -verify-regalloc -o - %s
;
; verifier/greedy/live-interval
; LLVM 22.1.8: LLVM's verifier objects to the work of greedy: No live segment at use
;   *** Bad machine code: No live segment at use ***
;   - function:    f
;   - instruction: 412B	SI_SPILL_WWM_V32_SAVE %42:vgpr_32, %stack.2, $sgpr32, 0, implicit $exec :: (store (s32) into %stack.2, addrspace 5)
;   - operand 0:   %42:vgpr_32
;   - liverange:   [80r,96r:0)[96r,112r:1)[112r,128r:2)[128r,160r:3)[160r,240B:4)[336B,400B:5)[856r,1056B:6)[1056B,1104r:5) 0@80r 1@96r 2@112r 3@128r 4@160r 5@336B-phi 6@856r
; With the verifiers off, the output is right.
define amdgpu_ps void @f(i32 %v2) "amdgpu-num-vgpr"="10" "amdgpu-num-sgpr"="64" {
entry:
  %s17 = call i32 asm sideeffect "; def $0", "=s"()
  %sp34 = insertelement <3 x i32> poison, i32 %s17, i32 1
  %v35 = icmp slt i32 %v2, 32
  br i1 %v35, label %loop43, label %join40
loop43:
  %v61 = call ptr asm sideeffect "; def $0", "=v"()
  %v62 = call amdgpu_gfx i32 %v61(i32 zeroinitializer)
  call void asm sideeffect "; use $0", "s"(i32 %s17)
  %v72 = icmp ne i32 %v62, 0
  br i1 %v72, label %loop43, label %done44
done44:
  call void asm sideeffect "; busy", "~{s[4:5]},~{s[6:7]},~{s[8:9]},~{s[10:11]},~{s[12:13]},~{s[14:15]},~{s[16:17]},~{s[18:19]},~{s[20:21]},~{s[22:23]},~{s[24:25]},~{s[26:27]},~{s[28:29]}"()
  br label %join40
join40:
  call void asm sideeffect "; use $0", "s"(<3 x i32> %sp34)
  ret void
}
