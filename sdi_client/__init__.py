"""The channels to SdI, and a simulator of SdI. Nothing here knows our database."""
