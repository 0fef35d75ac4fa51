"""The service: it joins the sensors, recognition, the site and the door, and keeps them running."""
