// The intervals of a column.
#pragma once

#include "backend.h"

using Column = axis<1>::full_interval;
using First = Column::first_level;
using Middle = Column::modify<1, -1>;
using Last = Column::last_level;
using AllButLast = Column::modify<0, -1>;
