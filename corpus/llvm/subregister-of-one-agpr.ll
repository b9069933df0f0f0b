; RUN: llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -o - %s
;
; wrong-code/greedy/malformed-mir
; LLVM 23.1.4: the same.
; LLVM 22.1.8: in f, from greedy,2 on: byte 0 of operand 3 is not what the input reads there, in lane 0
;   output:       bb.4: INLINEASM &"\3B use $0", 1, 1638409, killed $agpr0
;   input:        bb.4: INLINEASM &"\3B use $0", 1, 1638409, %25
;   written by:   bb.3: INLINEASM &"\3B def $0 from $1", 1, 1638410, def dead $agpr0, 1245193, killed $vgpr1
;   wanted from:  bb.0: %11:vgpr_32 = COPY $vgpr0
;   lane 0 ran:   bb.0 bb.1 bb.2 bb.3 bb.4
; After that pass the MIR has no meaning: expected '=', found the end of the line
; LLVM's verifier objects to the work of twoaddressinstruction: Invalid subregister index for virtual register
;   *** Bad machine code: Invalid subregister index for virtual register ***
;   - function:    f
;   - instruction: undef %25.sub0:agpr_32 = COPY killed %11:vgpr_32
;   - operand 0:   undef %25.sub0:agpr_32
;   Register class AGPR_32 does not support subreg index sub0
define i32 @f(<2 x i32> %v0) {
entry:
  %s5 = call i32 asm sideeffect "; def $0", "=s"()
  %s6 = icmp slt i32 %s5, 49
  %v16 = extractelement <2 x i32> %v0, i32 1
  %v21 = call i32 @llvm.amdgcn.strict.wwm.i32(i32 zeroinitializer)
  br i1 %s6, label %then23, label %join24
then23:
  call void asm sideeffect "; busy", ""()
  br label %join24
join24:
  br i1 %s6, label %then30, label %join31
then30:
  %v43 = call i32 asm sideeffect "; def $0 from $1", "=a,v"(i32 %v16)
  br label %join31
join31:
  call void asm sideeffect "; use $0", "a"(i32 %v16)
  ret i32 %v21
}
