#define UNIT 0.25
