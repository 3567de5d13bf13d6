// The screens, in the order of their tabs.

import "./stories.js";
import "./categories.js";
import "./alerts.js";
import "./brief.js";
import "./comparison.js";
import "./sources.js";
import "./skipped.js";
import "./erasing.js";
