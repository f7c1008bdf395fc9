"""Every headline ratio in one run: the engine, then the window. Needs a display, or QT_QPA_PLATFORM=offscreen."""

import engine
import window

if __name__ == "__main__":
    engine.main()
    window.main()
