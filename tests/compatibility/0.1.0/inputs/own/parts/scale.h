#include "unit.h"
#define SCALED(value) ((value)*UNIT)
