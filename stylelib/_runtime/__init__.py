"""What every package needs in order to run: the device, threads, model files, folders and errors."""
