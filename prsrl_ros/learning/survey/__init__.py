"""Parts from the survey of García and Fernández (2015), whose equations and sections they cite."""
