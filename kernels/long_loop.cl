// For `cvocl doctor`: counts the turns that a loop really makes.
kernel void count_turns(global volatile uint* turns, uint wanted) {
  for (uint i = 0; i < wanted; ++i) ++*turns;
}
