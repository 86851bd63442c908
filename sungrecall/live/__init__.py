"""Takes, room checks and range finding with a live singer, and their terminal display."""
