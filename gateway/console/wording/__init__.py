"""What the console calls the things that the domain names, in Italian and English."""
