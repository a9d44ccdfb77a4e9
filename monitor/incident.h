/* What a webhook says about a run. */
#pragma once

#include "catalog/runs/deliveries.h"

/* Gives a blank delivery its id and its body, or removes it if its run is no news. */
MUST_CHECK bool incident_describe(Context *context, Delivery *delivery);
