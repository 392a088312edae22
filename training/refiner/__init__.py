"""Trains the refiner as a GAN (Shrivastava et al. 2017), on new faces beside the photos they were put on."""
