s_nop 0 ; waitv_mov_b32 v2, 0
v_mov_b32 v0, v2
